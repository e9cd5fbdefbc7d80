//! What each cell scored, and what it cost.

use super::document::Document;
use super::view::View;
use crate::compare::Factor;
use crate::plot::{Curve, Dot, DotPanel, Dots, Heatmap, Tile, Xy, XyPanel, heatmaps, sequential};
use crate::stats::{Bootstrap, Sample};
use crate::study::{ByClass, Cell, Measure, Survivors};
use crate::table::Table;
use crate::words::{amount, count, points};

const MOST_POINTS: usize = 2000;
/// As many as there are kinds of dashes.
const MOST_LINKS: usize = 4;
const MOST_ROWS: usize = 500;

pub fn by_criterion(document: &mut Document, view: &View, measure: Measure) {
    let mut bootstrap = Bootstrap::default();
    let mut panel = |&model: &u32| {
        let mut dots = Vec::new();
        for (row, &criterion) in view.criteria.iter().enumerate() {
            for (series, &config) in view.configs.iter().enumerate() {
                let Some(cell) = view.cell(model, criterion, config) else { continue };
                let sample = view.study.sample(cell, measure);
                let Some(mean) = sample.mean() else { continue };
                let interval = bootstrap.interval(&sample).map(|(a, b)| (100.0 * a, 100.0 * b));
                let tip = format!("{}: {}", view.names(cell).join(", "), points(mean));
                dots.push(Dot { row, series, value: 100.0 * mean, interval, tip });
            }
        }
        (!dots.is_empty()).then(|| DotPanel {
            title: view.model(model),
            axis: measure.label(),
            dots,
        })
    };
    let dots = Dots {
        rows_title: "Criterion".to_owned(),
        rows: view.labels(Factor::Criterion, &view.criteria),
        series: view.labels(Factor::Config, &view.configs),
        panels: view.models.iter().filter_map(&mut panel).collect(),
        shared: Some(if measure == Measure::Gain { 0.0 } else { 100.0 }),
    };
    let (name, title, meaning) = match measure {
        Measure::Gain => (
            "gain-over-random",
            "Gain over random suites",
            "The score, less that of random suites with the same numbers of tests and steps: what \
             a criterion adds beyond length.",
        ),
        Measure::SubsumingScore => (
            "subsuming-score",
            "Score on subsuming mutants",
            "Only the hardest of the killed mutants count: those that do not always die with, or \
             before, another.",
        ),
        Measure::Coverage => (
            "coverage-by-criterion",
            "Coverage by criterion",
            "The share of targets covered, without those proved infeasible.",
        ),
        _ => (
            "score-by-criterion",
            "Score by criterion",
            "The share of mutants killed, without those proved equivalent.",
        ),
    };
    if !dots.panels.is_empty() {
        let caption = format!("{meaning} Means, with 95% bootstrap intervals.");
        document.figure(name, title, &caption, |title| dots.svg(title));
    }
}

pub fn against_cost(document: &mut Document, view: &View) {
    let (study, measure) = (view.study, view.measure);
    let has_room =
        view.values(Factor::Config).len() * view.criteria.len() * view.models.len() <= MOST_POINTS;
    let has_few_configs = view.values(Factor::Config).len() == view.configs.len();
    let (factor, values) = match view.criteria.len() {
        1 if has_few_configs => (Factor::Config, &view.configs),
        _ => (Factor::Criterion, &view.criteria),
    };
    let is_linked = factor == Factor::Criterion && (2..=MOST_LINKS).contains(&view.configs.len());
    let linked = if is_linked { &view.configs[..] } else { &[] };
    let place =
        |cell: &Cell| Some((study.mean(cell, Measure::Cost)?, 100.0 * study.mean(cell, measure)?));
    let point = |cell: &&Cell| {
        let (series, (cost, mean)) =
            (values.binary_search(&factor.of(cell.key)).ok()?, place(cell)?);
        let tip = format!("{}: {mean:.1}% at {}", view.names(cell).join(", "), amount(cost));
        Some(Curve { series, points: vec![(cost, mean)], band: Vec::new(), tip })
    };
    let panel = |cells: &[&Cell]| {
        let model = cells[0].key.model;
        let link = |&config: &u32| {
            let own = view.criteria.iter().filter_map(|&own| place(view.cell(model, own, config)?));
            let mut points: Vec<_> = own.collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            points
        };
        let shown = cells.iter().filter(|c| has_room || view.configs.contains(&c.key.config));
        let (curves, links) =
            (shown.filter_map(point).collect(), linked.iter().map(link).collect());
        XyPanel { title: view.model(model), curves, links }
    };
    let models = view.cells.chunk_by(|a, b| a.key.model == b.key.model).take(view.models.len());
    let plot = Xy {
        axes: ["Mean cost (steps)".to_owned(), measure.label()],
        series: view.labels(factor, values),
        links: view.labels(Factor::Config, linked),
        panels: models.map(panel).filter(|panel| !panel.curves.is_empty()).collect(),
        shares_axes: true,
    };
    document.figure(
        &format!("{}-against-cost", measure.name()),
        &format!("{} against cost", measure.title()),
        "One point for each criterion and config; up and to the left is better. All panels have the \
         same axes. Cost is steps + reset cost × tests.",
        |title| plot.svg(title),
    );
}

pub fn by_class(document: &mut Document, view: &View, by_class: &ByClass) {
    let (mut columns, mut tiles) = (Vec::new(), Vec::new());
    for (class, name) in by_class.classes.values().enumerate() {
        let tile = |(row, &criterion)| {
            let scores = by_class.scores.get(&(view.scoring, criterion, class))?;
            let mean = scores.iter().copied().collect::<Sample>().mean()?;
            Some(Tile { row, column: columns.len(), text: points(mean), colour: sequential(mean) })
        };
        let own: Vec<Tile> = view.criteria.iter().enumerate().filter_map(tile).collect();
        columns.extend((!own.is_empty()).then(|| name.clone()));
        tiles.extend(own);
    }
    if tiles.is_empty() {
        return;
    }
    let map = [Heatmap {
        title: Measure::Score.label(),
        axes: ["Criterion", "Class of operator"].map(String::from),
        rows: view.labels(Factor::Criterion, &view.criteria),
        columns,
        tiles,
    }];
    document.figure(
        "score-by-class",
        "Which faults each criterion finds",
        "The score on each class of mutants over all of a model's runs, averaged over the models \
         that have such mutants.",
        |title| heatmaps(title, &map),
    );
}

pub fn summary(document: &mut Document, view: &View) {
    use Measure::{ControlScore, Cost, Coverage, RawScore, Score, Steps, Tests};
    let mut measures = vec![Tests, Steps, Cost, Coverage, RawScore, Score, ControlScore];
    measures.retain(|&measure| view.study.has(measure));
    let mut header = vec!["Runs".to_owned()];
    for &measure in &measures {
        header.push(if measure == ControlScore {
            "Random (%)".to_owned()
        } else {
            measure.label()
        });
        header.extend((measure == view.measure).then(|| "95% interval".to_owned()));
    }
    let header: Vec<&str> = header.iter().map(String::as_str).collect();
    let mut table = Table::new(&["Model", "Criterion", "Config"], &header);
    let mut bootstrap = Bootstrap::default();
    for cell in view.cells.iter().take(MOST_ROWS) {
        let mut row = view.names(cell).to_vec();
        row.push(cell.n.to_string());
        for &measure in &measures {
            let sample = view.study.sample(cell, measure);
            row.push(sample.mean().map(|mean| measure.show(mean)).unwrap_or_default());
            if measure == view.measure {
                let show = |(low, high)| format!("{}–{}", points(low), points(high));
                row.push(bootstrap.interval(&sample).map(show).unwrap_or_default());
            }
        }
        table.push(row);
    }
    let caption = match view.cells.len() {
        ..=MOST_ROWS => "Means over the repetitions.".to_owned(),
        all => format!("Means over the repetitions, for the first {MOST_ROWS} of {all} cells."),
    };
    document.table("summary", "Every cell", &caption, &table);
}

pub fn survivors(document: &mut Document, view: &View, survivors: &Survivors) {
    let mut table = Table::new(&["Model", "Mutant", "Site", "Change", "Status"], &[]);
    let listed = survivors.listed.iter().flat_map(|(&at, own)| own.iter().map(move |m| (at, m)));
    for (model, mutant) in listed.take(MOST_ROWS) {
        table.push([&[view.model(model as u32)][..], mutant].concat());
    }
    if !table.is_empty() {
        let all = count(survivors.killable + survivors.unknown, "mutant");
        let caption = format!(
            "{} of the {all} that survived every run and are not proved equivalent. mutants.csv \
             lists all, with killed_by = 0.",
            table.len()
        );
        document.table("survivors", "Mutants that nothing killed", &caption, &table);
    }
}
