//! What tells series apart: a colour of Okabe and Ito's palette, and always a shape or dashes too.

use super::MARGIN;
use crate::svg::{Anchor, Canvas, Point, shorten, width};

const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES: [&str; 4] = ["none", "7 3", "2 2", "8 3 2 3"];
/// Paths that start at their centre.
const SHAPES: [&str; 7] = [
    "m-3.8 0a3.8 3.8 0 1 0 7.6 0a3.8 3.8 0 1 0-7.6 0",
    "m-3.4-3.4h6.8v6.8h-6.8z",
    "m0-4.6l4.4 8h-8.8z",
    "m0-4.8l4.4 4.8l-4.4 4.8l-4.4-4.8z",
    "m0 4.6l4.4-8h-8.8z",
    "m-1.6-4.6h3.2v3h3v3.2h-3v3h-3.2v-3h-3v-3.2h3z",
    "m4.6 0l-8 4.4v-8.8z",
];

pub fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

pub fn stroke(series: usize) -> String {
    let (colour, dashes) = (colour(series), DASHES[series % DASHES.len()]);
    format!(r#"fill="none" stroke="{colour}" stroke-width="1.8" stroke-dasharray="{dashes}""#)
}

/// A grey line that joins marks.
pub fn link(index: usize) -> String {
    format!(r##"fill="none" stroke="#888" stroke-dasharray="{}""##, DASHES[index % DASHES.len()])
}

pub fn mark(canvas: &mut Canvas, (x, y): Point, series: usize) {
    let (shape, colour) = (SHAPES[series % SHAPES.len()], colour(series));
    put!(canvas.body, r##"<path d="M{x:.1} {y:.1}{shape}" fill="{colour}" stroke="#fff" "##);
    canvas.body += "stroke-width=\"0.6\"/>\n";
}

/// A hollow mark, which hides none that it overlaps.
pub fn outline(canvas: &mut Canvas, (x, y): Point, series: usize) {
    let (shape, colour) = (SHAPES[series % SHAPES.len()], colour(series));
    put!(canvas.body, r#"<path d="M{x:.1} {y:.1}{shape}" fill="{colour}" stroke="{colour}" "#);
    canvas.body += "fill-opacity=\"0.12\" stroke-width=\"1.4\"/>\n";
}

/// How a legend shows a series.
#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Mark,
    Outline,
    Line,
}

/// At the top of a figure that is `room` wide. Returns where it ends, to the right and below.
pub fn legend(canvas: &mut Canvas, [names, links]: [&[String]; 2], room: f64, kind: Key) -> Point {
    let with_lines = kind == Key::Line;
    let draw = if kind == Key::Outline { outline } else { mark };
    let (mut x, mut y, mut right) = (MARGIN, MARGIN + 6.0, 0.0_f64);
    for (series, name) in names.iter().chain(links).enumerate() {
        let link_index = series.checked_sub(names.len());
        let key = if with_lines || link_index.is_some() { 34.0 } else { 16.0 };
        let name = shorten(name, 700.0);
        let own = key + width(&name);
        if x > MARGIN && x + own > room - MARGIN {
            (x, y) = (MARGIN, y + 18.0);
        }
        if let Some(style) = link_index.map(link).or(with_lines.then(|| stroke(series))) {
            canvas.line((x, y), (x + key - 6.0, y), &style);
        }
        if link_index.is_none() {
            draw(canvas, (x + key / 2.0 - 3.0, y), series);
        }
        canvas.text((x + key, y), Anchor::Start, &name, "");
        right = right.max(x + own + MARGIN);
        x += own + 16.0;
    }
    (right, if names.is_empty() { MARGIN } else { y + 16.0 })
}
