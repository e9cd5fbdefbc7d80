//! The answer, in sentences.

use super::view::View;
use crate::compare::{Comparison, Factor, Means, Pairing};
use crate::stats::{ALPHA, Sample};
use crate::study::{Cell, Key, Measure, Survivors};
use crate::words::{amount, count, fixed, p_is, points};

/// With fewer, a two-sided Wilcoxon test cannot reach [`ALPHA`].
pub const ENOUGH_MODELS: usize = 6;
const MOST_NAMED: usize = 4;

/// A value's means over the models that have all values.
#[derive(Clone, Copy)]
pub struct Standing {
    pub value: u32,
    pub mean: f64,
    pub cost: f64,
}

/// From the best, and over how many models or groups. Empty if no model has all values.
pub fn standings(
    view: &View,
    factor: Factor,
    cells: &[&Cell],
    measure: Measure,
) -> (Vec<Standing>, usize) {
    standings_by(view, cells, measure, |key| factor.of(key))
}

/// The same for whatever `value` makes of a cell's key.
pub fn standings_by(
    view: &View,
    cells: &[&Cell],
    measure: Measure,
    value: impl Fn(Key) -> u32,
) -> (Vec<Standing>, usize) {
    let mut cells = cells.to_vec();
    cells.retain(|cell| view.study.mean(cell, measure).is_some());
    let [(values, means), (_, costs)] = [measure, Measure::Cost].map(|measure| {
        let means = Means::by(view.study, &cells, measure, &value);
        let units = means.of_units(&(0..means.values.len()).collect::<Vec<_>>());
        (means.values, units)
    });
    let mean = |units: &[Vec<f64>], at: usize| {
        units.iter().filter_map(|unit| unit.get(at).copied()).collect::<Sample>().mean()
    };
    let standing = |(at, &value)| {
        Some(Standing { value, mean: mean(&means, at)?, cost: mean(&costs, at).unwrap_or(0.0) })
    };
    let mut standings: Vec<Standing> = values.iter().enumerate().filter_map(standing).collect();
    standings.sort_by(|a, b| b.mean.total_cmp(&a.mean).then(a.cost.total_cmp(&b.cost)));
    (standings, means.len())
}

pub fn findings(view: &View, survivors: &Survivors) -> Vec<String> {
    if view.study.manifest.design.is_some() {
        return super::design::findings(view).into_iter().chain(of_survivors(survivors)).collect();
    }
    let mut factors = Factor::BOTH.to_vec();
    factors.retain(|&factor| view.values(factor).len() > 1);
    if factors.is_empty() {
        factors.push(Factor::Criterion);
    }
    let mut found = Vec::from_iter(super::value::finding(view));
    found.extend(factors.into_iter().flat_map(|factor| of_factor(view, factor)));
    found.extend(leanest(view));
    found.extend(gain(view));
    found.extend(of_survivors(survivors));
    found
}

fn of_factor(view: &View, factor: Factor) -> Vec<String> {
    let held = view.held(factor);
    let cells = view.holding(factor, held);
    let (standings, units) = standings(view, factor, &cells, view.measure);
    let name = |standing: &Standing| format!("“{}”", view.label(factor, standing.value));
    let Some(best) = standings.first() else {
        return vec![format!("No model ran all {}, so they are not ranked.", factor.plural())];
    };
    let (verb, noun, most) = match view.measure {
        Measure::Score => ("kills", "mutants", "finds the most faults"),
        _ => ("covers", "targets", "covers the most"),
    };
    let setting = format!(
        "{} “{}”",
        if factor == Factor::Criterion { "With" } else { "For" },
        view.label(factor.other(), held)
    );
    let over = over(view, units);
    let result = format!(
        "{verb} {}% of the {noun} at a mean cost of {}{over}",
        points(best.mean),
        amount(best.cost)
    );
    let Some(second) = standings.get(1) else {
        return vec![format!("{setting}, {} {result}.", name(best))];
    };
    let claim = match standings.iter().filter(|other| other.mean == best.mean).count() {
        1 => most.to_owned(),
        tied => {
            format!("is as cheap as any of the {tied} {} that tie for first place", factor.plural())
        }
    };
    let shown = |&(at, _): &(usize, _)| at < MOST_NAMED - 1 || at + 1 == standings.len();
    let others = standings.iter().enumerate().skip(1).filter(shown).map(|(at, other)| {
        let place =
            if at >= MOST_NAMED { format!("the last of {}, ", at + 1) } else { String::new() };
        let comma = if place.is_empty() { "" } else { "," };
        format!(
            "{place}{}{comma} {verb} {}% at {}",
            name(other),
            points(other.mean),
            amount(other.cost)
        )
    });
    let others = others.collect::<Vec<_>>().join("; ");
    let rival = match view.question(factor, view.measure).pairing {
        Pairing::All => None,
        Pairing::Baseline(baseline) => standings[1..].iter().find(|own| own.value == baseline),
        Pairing::First => {
            standings.iter().min_by_key(|own| own.value).filter(|own| own.value != best.value)
        }
    };
    let rival = rival.unwrap_or(second);
    let measure = if rival.mean == best.mean { Measure::Cost } else { view.measure };
    let certainty = certainty(view, factor, &cells, measure, [best.value, rival.value]);
    vec![
        format!("{setting}, {} {claim}: it {result}. By comparison, {others}.", name(best)),
        format!(
            "Compared with {}, the {} of {} {certainty}",
            name(rival),
            measure.name(),
            name(best)
        ),
    ]
}

/// Means are over the models that have all that is compared, which differ from finding to finding.
pub fn over(view: &View, units: usize) -> String {
    if units > 1 { format!(", over {}", count_units(view, units)) } else { String::new() }
}

pub fn count_units(view: &View, units: usize) -> String {
    let grouped = view.study.models.values().any(|model| !model.group.is_empty());
    match count(units, "model") {
        _ if grouped && units == 1 => "1 model or group".to_owned(),
        models if grouped => models + " or groups",
        models => models,
    }
}

fn certainty(
    view: &View,
    factor: Factor,
    cells: &[&Cell],
    measure: Measure,
    [a, b]: [u32; 2],
) -> String {
    let question = view.question(factor, measure);
    let families = cells.chunk_by(|x, y| factor.same_family(x, y));
    let mut outcomes = [0; 4];
    for pair in families.filter_map(|family| Comparison::find(&question.within(family), a, b)) {
        outcomes[match pair.p_holm {
            Some(p) if p < ALPHA => usize::from((pair.a12 > 0.5) != measure.is_share()),
            Some(_) => 2,
            None => 3,
        }] += 1;
    }
    let words = [
        "is significantly better",
        "is significantly worse",
        "shows no significant difference",
        "cannot be tested, as each side has a single suite,",
    ];
    let has_contexts = view.study.models.values().any(|model| model.context != "all");
    let noun = if has_contexts { "context" } else { "model" };
    let parts = words.into_iter().zip(outcomes).filter(|&(_, models)| models > 0);
    let parts: Vec<String> =
        parts.map(|(words, n)| format!("{words} on {}", count(n, noun))).collect();
    let within =
        if parts.is_empty() { "was not tested on any model".into() } else { parts.join(", and ") };
    let across = Comparison::find(&question.across(cells).pairs, a, b);
    let across = across.and_then(|pair| Some((pair, pair.p_holm?))).map(|(pair, p)| {
        let (units, plural) = (count_units(view, pair.n[0]), factor.plural());
        let ahead = pair.greater[usize::from(!measure.is_share())];
        let test = format!(
            "it is ahead on {ahead} of {units} (Wilcoxon with Holm's correction, {})",
            p_is(p)
        );
        match p < ALPHA {
            true => format!(" The difference is significant across models: {test}."),
            false if pair.n[0] < ENOUGH_MODELS => {
                format!(" A claim about {plural} in general needs more than {units}.")
            }
            false => format!(" Across models the difference is not significant: {test}."),
        }
    });
    format!("{within}.{}", across.unwrap_or_default())
}

/// A generator's job is coverage at little cost, which long suites that kill more may do badly.
fn leanest(view: &View) -> Option<String> {
    let held = view.held(Factor::Config);
    let cells = view.holding(Factor::Config, held);
    let standings = standings(view, Factor::Config, &cells, Measure::Coverage).0;
    let best =
        standings.first().filter(|_| standings.len() > 1 && view.measure == Measure::Score)?;
    Some(format!(
        "For “{}”, the most coverage at the least cost comes from “{}”: {}% at {}.",
        view.label(Factor::Criterion, held),
        view.label(Factor::Config, best.value),
        points(best.mean),
        amount(best.cost),
    ))
}

fn gain(view: &View) -> Option<String> {
    let held = view.held(Factor::Criterion);
    let cells = view.holding(Factor::Criterion, held);
    let (gains, units) = standings(view, Factor::Criterion, &cells, Measure::Gain);
    let shown =
        gains.iter().enumerate().filter(|&(at, _)| at < MOST_NAMED - 1 || at + 1 == gains.len());
    let parts = shown.map(|(_, &Standing { value, mean: gain, .. })| {
        let name = view.label(Factor::Criterion, value);
        let verb = if gain < 0.0 { "loses" } else { "gains" };
        format!("“{name}” {verb} {}", fixed(100.0 * gain.abs(), 1))
    });
    (!gains.is_empty()).then(|| {
        format!(
            "Against random suites with as many tests and steps, in points of score and with “{}”{}: {}.",
            view.label(Factor::Config, held),
 over(view, units),
            parts.collect::<Vec<_>>().join("; ")
        )
    })
}

fn of_survivors(survivors: &Survivors) -> Option<String> {
    let Survivors { mutants, equivalent, killable, unknown, .. } = *survivors;
    let number = |number: usize| fixed(number as f64, 0);
    let rest = match (killable, unknown) {
        (0, 0) => "Every other one was killed by some suite".to_owned(),
        (_, 0) => format!("Killable, yet killed by no suite: {}", number(killable)),
        _ => format!(
            "Killed by no suite: {} known to be killable, and {} of unknown status",
            number(killable),
            number(unknown)
        ),
    };
    let (all, equivalent) = (count(mutants, "mutant"), number(equivalent));
    (mutants > 0).then(|| {
        format!("Proved equivalent, and left out of the score: {equivalent} of {all}. {rest}.")
    })
}
