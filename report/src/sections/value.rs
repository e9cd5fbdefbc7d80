//! Which criterion and config give the best score for their cost.

use indexmap::IndexSet;

use super::findings::{Standing, over, standings_by};
use super::view::View;
use crate::compare::Factor;
use crate::study::{Key, Measure};
use crate::words::{amount, fixed, points};

/// How many of the dearer choices are named.
const MOST_NAMED: usize = 4;

/// The best is the one whose share of the highest score most exceeds its share of that score's
/// cost. A plain ratio of score to cost would always favour the shortest suite.
pub fn finding(view: &View) -> Option<String> {
    let pair = |key: Key| (key.criterion, key.config);
    let pairs: IndexSet<_> = view.cells.iter().map(|cell| pair(cell.key)).collect();
    if view.measure != Measure::Score || pairs.len() < 2 {
        return None;
    }
    let number = |key| pairs.get_index_of(&pair(key)).expect("the view has the cell") as u32;
    let (mut front, units) = standings_by(view, &view.cells, Measure::Score, number);
    // From the highest score down, each that is cheaper than all before it.
    front.dedup_by(|next, kept| next.cost >= kept.cost);
    // A gain too small to show is not worth naming.
    front.reverse();
    front.dedup_by(|dearer, kept| points(dearer.mean) == points(kept.mean));
    front.reverse();
    let top = *front.first().filter(|top| top.mean > 0.0 && top.cost > 0.0)?;
    let lead = |at: &usize| front[*at].mean / top.mean - front[*at].cost / top.cost;
    let best = (0..front.len()).rev().max_by(|a, b| lead(a).total_cmp(&lead(b)))?;
    let describe = |own: &Standing| {
        let (criterion, config) = pairs[own.value as usize];
        let (criterion, config) =
            (view.label(Factor::Criterion, criterion), view.label(Factor::Config, config));
        format!("“{criterion}” with “{config}”, {}% at {}", points(own.mean), amount(own.cost))
    };
    let (own, over) = (describe(&front[best]), over(view, units));
    let opening = format!("The best score for its cost comes from {own}{over}");
    if best == 0 {
        return Some(format!("{opening}. Nothing scores higher."));
    }
    let dearer = (0..best).rev().filter(|&at| at == 0 || best - at < MOST_NAMED);
    Some(format!(
        "{opening}: that is {}% of the highest score for {}% of its cost. Paying more buys {}.",
        points(front[best].mean / top.mean),
        fixed(100.0 * front[best].cost / top.cost, 1),
        Vec::from_iter(dearer.map(|at| describe(&front[at]))).join("; then "),
    ))
}
