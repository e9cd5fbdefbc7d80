//! Points, or curves with bands, in panels.

use super::marks::{Key, colour, legend, link, mark, outline, stroke};
use super::scale::Scale;
use super::{BOLD, BOLDER, WIDTH};
use crate::svg::{Anchor, Canvas, Point, shorten};

const ACROSS: usize = 3;
const HEIGHT: f64 = 170.0;
/// Panels that share their axes each use only a part of them.
const SHARED_HEIGHT: f64 = 280.0;
/// The room around a frame.
const LEFT: f64 = 68.0;
const RIGHT: f64 = 22.0;

/// Its last point is marked, so a curve of one point is a dot.
pub struct Curve {
    pub series: usize,
    pub points: Vec<Point>,
    /// For each point, or for none: the lower and the upper edge.
    pub band: Vec<(f64, f64)>,
    pub tip: String,
}

pub struct XyPanel {
    pub title: String,
    pub curves: Vec<Curve>,
    /// For each of [`Xy::links`]: the points that it joins.
    pub links: Vec<Vec<Point>>,
}

pub struct Xy {
    pub axes: [String; 2],
    pub series: Vec<String>,
    /// The names of grey lines that join points across series.
    pub links: Vec<String>,
    pub panels: Vec<XyPanel>,
    /// Whether all panels have the same scales.
    pub shares_axes: bool,
}

impl Xy {
    pub fn svg(&self, title: &str) -> String {
        let mut canvas = Canvas::default();
        let across = self.panels.len().clamp(1, ACROSS);
        let panel = (WIDTH / across as f64).min(480.0);
        let right = panel * across as f64;
        let with_lines = self.panels.iter().flat_map(|p| &p.curves).any(|c| c.points.len() > 1);
        let key = if with_lines { Key::Line } else { Key::Outline };
        let (legend_right, mut top) = legend(&mut canvas, [&self.series, &self.links], right, key);
        let height = if self.shares_axes { SHARED_HEIGHT } else { HEIGHT };
        for panels in self.panels.chunks(across) {
            for (index, own) in panels.iter().enumerate() {
                let origin = (index as f64 * panel + LEFT, top + 26.0);
                self.draw(&mut canvas, own, origin, (panel - LEFT - RIGHT, height));
            }
            top += height + 78.0;
        }
        canvas.finish(title, (right.max(legend_right), top))
    }

    fn draw(&self, canvas: &mut Canvas, panel: &XyPanel, (x, y): Point, size: Point) {
        let scaled = if self.shares_axes { &self.panels[..] } else { std::slice::from_ref(panel) };
        let curves = || scaled.iter().flat_map(|panel| &panel.curves);
        let points = || curves().flat_map(|curve| &curve.points);
        let edges = curves().flat_map(|curve| &curve.band).flat_map(|&(low, high)| [low, high]);
        let across = Scale::fitting(points().map(|point| point.0));
        let upward = Scale::linear(points().map(|point| point.1).chain(edges));
        let title = shorten(&panel.title, size.0 / BOLDER);
        canvas.text((x + size.0 / 2.0, y - 16.0), Anchor::Middle, &title, BOLD);
        upward.draw_upward(canvas, (x, y), size, &self.axes[1]);
        across.draw_across(canvas, (x, y), size, &self.axes[0]);
        let place = |(a, b): Point| (x + across.at(a) * size.0, y + (1.0 - upward.at(b)) * size.1);
        for (index, points) in panel.links.iter().enumerate().filter(|(_, own)| own.len() > 1) {
            canvas.path(&points.iter().copied().map(place).collect::<Vec<_>>(), &link(index));
        }
        for curve in &panel.curves {
            let edges = || curve.points.iter().zip(&curve.band);
            let lower = edges().map(|(point, edge)| place((point.0, edge.0)));
            let upper = edges().rev().map(|(point, edge)| place((point.0, edge.1)));
            let (band, line): (Vec<Point>, Vec<Point>) =
                (lower.chain(upper).collect(), curve.points.iter().copied().map(place).collect());
            canvas.group(&curve.tip, "", |canvas| {
                if !band.is_empty() {
                    canvas
                        .path(&band, &format!(r#"fill="{}" opacity="0.16""#, colour(curve.series)));
                }
                match line[..] {
                    [] => {}
                    [only] => outline(canvas, only, curve.series),
                    [.., last] => {
                        canvas.path(&line, &stroke(curve.series));
                        mark(canvas, last, curve.series);
                    }
                }
            });
        }
    }
}
