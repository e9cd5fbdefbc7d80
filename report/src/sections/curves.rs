//! How searches converge, and how early a suite kills its mutants.

use anyhow::Result;

use super::document::Document;
use super::view::View;
use crate::compare::Factor;
use crate::plot::{Curve, Xy, XyPanel};
use crate::stats::Sample;
use crate::study::{Cell, Measure, Progress};

const MOST_PANELS: usize = 12;
const MOST_RUNS: usize = 200;
const POINTS: usize = 60;

pub struct Convergence(Xy);

impl Convergence {
    pub fn read(view: &View) -> Result<Self> {
        // The last criteria tend to be the hardest, so they are kept where panels run short.
        let each = (MOST_PANELS / view.models.len()).clamp(1, view.criteria.len());
        let (mut cells, mut panels) = (Vec::new(), Vec::<XyPanel>::new());
        for &model in &view.models {
            let of = |&criterion: &u32| -> Vec<&Cell> {
                view.configs
                    .iter()
                    .filter_map(|&config| view.cell(model, criterion, config))
                    .collect()
            };
            let own: Vec<_> = view.criteria.iter().map(of).filter(|own| !own.is_empty()).collect();
            cells.extend(own[own.len().saturating_sub(each)..].concat());
        }
        for (cell, runs) in cells.iter().zip(view.study.read_convergence(&cells, MOST_RUNS)?) {
            let [model, criterion, config] = view.names(cell);
            let title = format!("{model}, {criterion}");
            let series = view.configs.partition_point(|&own| own < cell.key.config);
            let Some(curve) = band(&runs, series, config) else { continue };
            match panels.last_mut().filter(|last| last.title == title) {
                Some(panel) => panel.curves.push(curve),
                None => panels.push(XyPanel { title, curves: vec![curve], links: Vec::new() }),
            }
        }
        let axes = [Measure::SimulatedSteps.label(), Measure::Coverage.label()];
        Ok(Self(Xy {
            axes,
            series: view.labels(Factor::Config, &view.configs),
            panels,
            links: Vec::new(),
            shares_axes: false,
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.0.panels.is_empty()
    }

    pub fn add_to(&self, document: &mut Document) {
        let caption = format!(
            "The coverage of the best suite so far: the median over at most {MOST_RUNS} runs, in a \
             band from the first to the third quartile. A curve ends at the last improvement."
        );
        document.figure("convergence", "Convergence", &caption, |title| self.0.svg(title));
    }
}

fn band(runs: &[Progress], series: usize, tip: String) -> Option<Curve> {
    let first = runs.iter().map(|run| run[0].0).collect::<Sample>().median()?;
    let last = runs.iter().flatten().map(|&(steps, _)| steps).fold(first, f64::max);
    let (mut points, mut band) = (Vec::new(), Vec::new());
    for at in 0..=POINTS {
        let steps = (first * libm::pow(last / first, at as f64 / POINTS as f64)).round();
        let by_then = |run: &Progress| {
            run[..run.partition_point(|point| point.0 <= steps)].last().map_or(0.0, |p| 100.0 * p.1)
        };
        let sample: Sample = runs.iter().map(by_then).collect();
        points.push((steps, sample.median()?));
        band.push((sample.quantile(0.25)?, sample.quantile(0.75)?));
    }
    Some(Curve { series, points, band, tip })
}

pub fn detection(document: &mut Document, view: &View) {
    let config = view.held(Factor::Criterion);
    let panel = |&model: &u32| {
        let curve = |(series, &criterion): (usize, &u32)| {
            let cell = view.cell(model, criterion, config)?;
            let gains = view.study.detections.get(&cell.key)?;
            let (stride, mut score, mut points) = (gains.len().div_ceil(POINTS), 0.0, Vec::new());
            for (test, gain) in (1..).zip(gains) {
                score += 100.0 * gain / f64::from(cell.n);
                if test <= POINTS || test % stride == 0 || test == gains.len() {
                    points.push((test as f64, score.min(100.0)));
                }
            }
            Some(Curve { series, points, band: Vec::new(), tip: view.names(cell).join(", ") })
        };
        let curves: Vec<Curve> = view.criteria.iter().enumerate().filter_map(curve).collect();
        (!curves.is_empty()).then(|| XyPanel {
            title: view.model(model),
            curves,
            links: Vec::new(),
        })
    };
    let plot = Xy {
        axes: ["Tests run".to_owned(), Measure::Score.label()],
        series: view.labels(Factor::Criterion, &view.criteria),
        panels: view.models.iter().filter_map(panel).collect(),
        links: Vec::new(),
        shares_axes: false,
    };
    if !plot.panels.is_empty() {
        let config = view.label(Factor::Config, config);
        let caption = format!("The mean score of a suite's first tests, with “{config}”.");
        document.figure("detection", "How early mutants die", &caption, |title| plot.svg(title));
    }
}
