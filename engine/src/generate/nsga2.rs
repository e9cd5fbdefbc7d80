//! `nsga2` (Deb et al.): a Pareto front of suites, coverage against cost, with the operators of `ga`.

use std::collections::BTreeMap;

use super::ga::{Breeder, Individual};
use super::generator::Method;
use super::search::{Flow, Graph, Search, best_first, reorder};
use super::settings::{self, Kind, Setting};
use super::{OtherSuite, StopReason};
use crate::Random;

pub(super) static METHOD: Method = Method {
    name: "nsga2",
    settings: &[
        settings::BUDGET,
        settings::population("100", settings::SORTED_BY_FRONTS),
        settings::GENERATIONS,
        settings::CROSSOVER,
        settings::CROSSOVER_RATE,
        settings::MUTATION_RATE,
        settings::VARIANCE,
        settings::WALK_LENGTH,
        settings::FIRST_TESTS,
        settings::polish("200"),
        Setting {
            name: "pick",
            kind: Kind::Number(0.0, 1.0),
            default: "1",
            help: "Output the front's cheapest suite with this coverage, or else its fullest",
        },
    ],
    refuses: |_| None,
    run: |job, budget| Search::run(job, budget, search),
};

/// The suites that no other seen so far beats, by the targets that they cover.
#[derive(Default)]
struct Front(BTreeMap<usize, Individual>);

impl Front {
    fn offer(&mut self, one: &Individual) {
        let (covered, cost) = (one.standing.covered, one.standing.cost);
        let rival = self.0.range(covered..).next();
        if covered > 0 && rival.is_none_or(|(_, rival)| cost < rival.standing.cost) {
            self.0.retain(|&theirs, other| theirs > covered || other.standing.cost < cost);
            self.0.insert(covered, one.clone());
        }
    }
}

fn search(search: &mut Search) -> Flow<StopReason> {
    let mut front = Front::default();
    let halt = evolve(search, &mut front);
    front.offer(&Individual::new(search.best.clone(), search));
    for (&covered, one) in &front.0 {
        let (name, suite) = (format!("covers-{covered}"), search.suite(&one.tests));
        search.others.push(OtherSuite { name, suite, covered: Some(covered) });
    }
    let enough = |&(&covered, _): &(&usize, _)| {
        search.job.proofs.coverage(covered) >= search.job.generator.number("pick")
    };
    if let Some((_, picked)) = front.0.iter().find(enough) {
        search.best = picked.tests.clone();
    }
    halt
}

fn evolve(search: &mut Search, front: &mut Front) -> Flow<StopReason> {
    let job = search.job;
    let graphs = Graph::all(job.subject);
    let breeder = Breeder::new(&job, &graphs);
    let size = job.generator.count("population") as usize;
    let (mut parents, mut children) = (Vec::new(), breeder.first_population(search, size)?);
    while !search.is_polished() {
        children.iter().for_each(|child| front.offer(child));
        // Children come first, so that the search drifts among equally good suites.
        children.append(&mut parents);
        let objectives =
            |one: &Individual| [-(one.standing.covered as f64), one.standing.cost as f64];
        let points: Vec<_> = children.iter().map(objectives).collect();
        parents = reorder(children, &best_first(&points, &Vec::from_iter(0..points.len()), size));
        search.next_generation()?;
        children = breeder.offspring(search, &parents, 0, |random: &mut Random| {
            random.below(size).min(random.below(size))
        })?;
    }
    children.iter().for_each(|child| front.offer(child));
    Ok(StopReason::Covered)
}
