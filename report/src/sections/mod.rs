//! `report.html`, from top to bottom.

mod contests;
mod curves;
mod design;
mod document;
mod findings;
mod limits;
mod scores;
mod settings;
mod value;
mod view;

use std::collections::BTreeSet;

use anyhow::Result;

use self::curves::Convergence;
use self::document::{Document, slug};
use self::view::View;
use crate::compare::{Factor, Pairing};
use crate::escape::xml;
use crate::study::{ByClass, Measure, Study, Survivors};
use crate::words::count;
use crate::{Conclusions, Findings, PAGE, page};

const MOST_SCORINGS: usize = 12;

pub fn write(study: &Study, pairings: [Pairing; 2]) -> Result<Conclusions> {
    let views = (0..study.scorings.len() as u32).filter_map(|at| View::new(study, at, pairings));
    let views: Vec<View> = views.take(MOST_SCORINGS).collect();
    let (by_class, (survivors, convergence)) = rayon::join(
        || study.read_operators(),
        || (study.read_survivors(), views.first().map(Convergence::read).transpose()),
    );
    let (by_class, survivors, convergence) = (by_class?, survivors?, convergence?);

    let findings = views.iter().map(|view| Findings {
        about: view.title(),
        sentences: findings::findings(view, &survivors[view.scoring as usize]),
    });
    let mut limits = limits::limits(study, pairings);
    if study.scorings.len() > MOST_SCORINGS {
        limits.push(format!(
            "This page shows the first {MOST_SCORINGS} pairs of mutant set and oracle. The CSV files \
             have all {}.",
            study.scorings.len()
        ));
    }
    let conclusions = Conclusions { findings: findings.collect(), limits };

    let mut document = Document::default();
    document.heading("Findings");
    conclusions.findings.iter().for_each(|own| document.list(&own.about, &own.sentences));
    if !conclusions.limits.is_empty() {
        document.list("Limits of these findings", &conclusions.limits);
    }
    for view in &views {
        section(&mut document, view, &by_class, &survivors[view.scoring as usize]);
    }
    document.suffix.clear();
    if let Some(convergence) = convergence.filter(|convergence| !convergence.is_empty()) {
        document.heading("The searches");
        convergence.add_to(&mut document);
    }
    document.write_files(&study.folder)?;
    statemill_model::write_file(&study.folder.join(PAGE), html(study, &document))?;
    Ok(conclusions)
}

fn section(document: &mut Document, view: &View, by_class: &ByClass, survivors: &Survivors) {
    let (scorings, title) = (&view.study.scorings, view.title());
    let own = &scorings[view.scoring as usize];
    document.suffix.clear();
    if scorings.len() > 1 {
        let oracles_differ = scorings.values().any(|other| other.oracle != own.oracle);
        let oracle = if oracles_differ { &own.oracle } else { "" };
        document.suffix = format!("-{}", slug(&format!("{} {oracle}", own.set)));
    }
    document.heading(if title.is_empty() { "Coverage and cost" } else { &title });
    view.omissions().inspect(|text| document.aside(text));
    scores::by_criterion(document, view, view.measure);
    scores::against_cost(document, view);
    scores::by_criterion(document, view, Measure::Gain);
    scores::by_criterion(document, view, Measure::SubsumingScore);
    if view.study.manifest.design.is_some() {
        design::table(document, view);
    } else {
        curves::detection(document, view);
        scores::by_class(document, view, by_class);
        Factor::BOTH.into_iter().for_each(|factor| contests::compare(document, view, factor));
        settings::effects(document, view);
    }
    scores::summary(document, view);
    scores::survivors(document, view, survivors);
}

fn html(study: &Study, document: &Document) -> String {
    let title =
        study.manifest.name.as_ref().map_or("Campaign".into(), |name| format!("Campaign “{name}”"));
    let cells = study.cells.iter().filter(|cell| cell.key.scoring == 0);
    let runs = cells.map(|cell| (cell.n + cell.failed + cell.without_targets) as usize).sum();
    let version = study.manifest.version.as_ref().map(|own| format!(", run by statemill {own}"));
    let mut scope = format!(
        "{} of {}, {} and {}{}. The figures behind this page are in summary.csv, comparisons.csv and \
         overall.csv.",
        count(runs, "run"),
        count(
            study.models.values().map(|model| &model.name).collect::<BTreeSet<_>>().len(),
            "model"
        ),
        count(study.criteria.len(), "criterion"),
        count(study.configs.len(), "config"),
        version.unwrap_or_default(),
    );
    for (generator, fixed) in &study.fixed {
        put!(scope, " “{generator}” always has {}.", fixed.join(", "));
    }
    let Document { contents, body, .. } = document;
    let (heading, scope) = (xml(&title), xml(&scope));
    let body = format!(
        "<h1>{heading}</h1>\n<p class=\"aside\">{scope}</p>\n<nav>\n{contents}</nav>\n{body}"
    );
    page::html(&title, "", &body)
}
