//! Means with their intervals, in panels that share their rows.

use super::marks::{Key, colour, legend, mark};
use super::scale::Scale;
use super::{BOLD, BOLDER, MARGIN, NAME_ROOM, WIDTH};
use crate::svg::{Anchor, Canvas, Point, shorten, widest};

const PANEL: f64 = 190.0;
const GAP: f64 = 42.0;

pub struct Dot {
    pub row: usize,
    pub series: usize,
    pub value: f64,
    pub interval: Option<(f64, f64)>,
    pub tip: String,
}

pub struct DotPanel {
    pub title: String,
    pub axis: String,
    pub dots: Vec<Dot>,
}

pub struct Dots {
    pub rows_title: String,
    pub rows: Vec<String>,
    /// Empty where there is only one, which needs no name.
    pub series: Vec<String>,
    pub panels: Vec<DotPanel>,
    /// A value that one scale for all panels must include. Without it each panel has its own.
    pub shared: Option<f64>,
}

impl DotPanel {
    fn values(&self) -> impl Iterator<Item = f64> {
        let ends = |dot: &Dot| <[f64; 2]>::from(dot.interval.unwrap_or((dot.value, dot.value)));
        self.dots.iter().flat_map(ends)
    }
}

impl Dots {
    pub fn svg(&self, title: &str) -> String {
        let mut canvas = Canvas::default();
        let names = widest(self.rows.iter().chain([&self.rows_title])) * BOLDER;
        let left = MARGIN + names.min(NAME_ROOM) + 16.0;
        let across = (((WIDTH - left) / (PANEL + GAP)) as usize).min(self.panels.len()).max(1);
        let panel = ((WIDTH - left) / across as f64 - GAP).min(380.0);
        let right = left + across as f64 * (panel + GAP) - GAP / 2.0 + 4.0;
        let (legend_right, mut top) = legend(&mut canvas, [&self.series, &[]], right, Key::Mark);
        let row = (self.series.len() as f64 * 9.0 + 10.0).max(22.0);
        let size = (panel, row * self.rows.len() as f64);
        for panels in self.panels.chunks(across) {
            let heading = shorten(&self.rows_title, NAME_ROOM / BOLDER);
            canvas.text(
                (left - 14.0, top + 8.0),
                Anchor::End,
                &heading,
                r#"class="axis" font-weight="bold""#,
            );
            for (index, name) in self.rows.iter().enumerate() {
                let y = top + 20.0 + index as f64 * row;
                if index % 2 == 0 {
                    canvas.rect((MARGIN, y), (right - 2.0 * MARGIN, row), r##"fill="#f6f6f6""##);
                }
                canvas.text(
                    (left - 14.0, y + row / 2.0),
                    Anchor::End,
                    &shorten(name, NAME_ROOM),
                    "",
                );
            }
            for (index, own) in panels.iter().enumerate() {
                self.draw(
                    &mut canvas,
                    own,
                    (left + index as f64 * (panel + GAP), top + 20.0),
                    size,
                );
            }
            top += size.1 + 72.0;
        }
        canvas.finish(title, (right.max(legend_right), top))
    }

    fn draw(&self, canvas: &mut Canvas, panel: &DotPanel, (x, y): Point, size: Point) {
        let scale = match self.shared {
            Some(too) => Scale::linear(self.panels.iter().flat_map(DotPanel::values).chain([too])),
            None => Scale::linear(panel.values()),
        };
        let title = shorten(&panel.title, size.0 / BOLDER);
        canvas.text((x + size.0 / 2.0, y - 12.0), Anchor::Middle, &title, BOLD);
        scale.draw_across(canvas, (x, y), size, &panel.axis);
        let (row, middle) = (size.1 / self.rows.len() as f64, self.series.len().max(1) - 1);
        for dot in &panel.dots {
            let offset = (dot.series as f64 - middle as f64 / 2.0) * 9.0;
            let place =
                |value| (x + scale.at(value) * size.0, y + (dot.row as f64 + 0.5) * row + offset);
            canvas.group(&dot.tip, "", |canvas| {
                if let Some((low, high)) = dot.interval {
                    let style = format!(r#"stroke="{}" stroke-width="2""#, colour(dot.series));
                    canvas.line(place(low), place(high), &style);
                }
                mark(canvas, place(dot.value), dot.series);
            });
        }
    }
}
