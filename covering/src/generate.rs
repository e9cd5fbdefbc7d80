//! From a problem to a small array: build a few, shrink each, and keep the smallest.

use crate::measure::{measure_with, positive_solver};
use crate::random::Random;
use crate::solver::Solver;
use crate::{Coverage, Problem, Result, Row, construct, greedy, shrink};

#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    /// Multiplies the work spent on making the array smaller. 0 keeps the first array found.
    pub effort: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, effort: 1.0 }
    }
}

#[derive(Clone, Debug)]
pub struct Array {
    /// The seeds come first, in their order.
    pub rows: Vec<Row>,
    /// The indices of the seeds that no valid row agrees with.
    pub skipped_seeds: Vec<usize>,
    pub coverage: Coverage,
}

/// Valid rows that hold every allowed combination. The same options give the same rows.
pub fn generate(problem: &Problem, options: &Options) -> Result<Array> {
    problem.check_limits()?;
    let mut solver = Solver::new(&problem.sizes, problem.rules(true))?;
    let mut positive = positive_solver(problem)?;
    let random = &mut Random::new(options.seed);
    let mut work = (budget(problem) as f64 * options.effort) as u64;

    let (mut seeds, mut skipped_seeds) = (Vec::new(), Vec::new());
    for (index, seed) in problem.seeds.iter().enumerate() {
        match solver.complete(seed) {
            Some(_) => seeds.push(seed.clone()),
            None => skipped_seeds.push(index),
        }
    }
    // A negative value masks the rest of its row, so rows without one must do all that they can.
    if let Some(positive) = &mut positive {
        work /= 2;
        let places: Vec<usize> =
            (0..seeds.len()).filter(|&seed| positive.complete(&seeds[seed]).is_some()).collect();
        let own: Vec<Row> = places.iter().map(|&seed| seeds[seed].clone()).collect();
        let mut rows = smallest(problem, &own, positive, work, random).into_iter();
        places.iter().zip(&mut rows).for_each(|(&seed, row)| seeds[seed] = row);
        seeds.extend(rows);
    }
    let rows = smallest(problem, &seeds, &mut solver, work, random);
    let coverage = measure_with(problem, &rows, &mut solver, positive.as_mut())?;
    assert!(coverage.missing.is_empty() && coverage.invalid_rows.is_empty(), "a faulty array");
    Ok(Array { rows, skipped_seeds, coverage })
}

/// A unit of work is about a nanosecond.
fn budget(problem: &Problem) -> u64 {
    (problem.combinations() as u64 + 100).isqrt() * 1_200_000
}

pub(crate) fn smallest(
    problem: &Problem,
    seeds: &[Row],
    solver: &mut Solver,
    work: u64,
    random: &mut Random,
) -> Vec<Row> {
    let first = greedy::grow(problem, seeds, solver, random);
    if work == 0 {
        return first;
    }
    let floor = floor(problem, solver).max(seeds.len());
    let mut starts = Vec::new();
    if seeds.is_empty() && first.len() > floor {
        for rows in construct::candidates(problem, first.len(), work / 4, random) {
            starts.push(greedy::grow(problem, &rows, solver, random));
        }
    }
    starts.retain(|rows| rows.len() < first.len());
    starts.sort_by_key(Vec::len);
    starts.truncate(1);
    // The search takes about a fifth off a greedy array, and far less off a constructed one.
    if starts.first().is_none_or(|built| built.len() * 4 > first.len() * 3) {
        starts.push(first);
    }
    let (work, mut best) = (work / starts.len() as u64, None::<Vec<Row>>);
    for start in starts {
        if best.as_ref().is_none_or(|best| best.len() > floor) {
            let rows = shrink::shrink(problem, start, seeds, floor, solver, work, random);
            best = best.into_iter().chain([rows]).min_by_key(Vec::len);
        }
    }
    best.expect("there was a start")
}

/// The most allowed combinations that one set has, since each needs its own row.
fn floor(problem: &Problem, solver: &mut Solver) -> usize {
    problem.sets.iter().fold(1, |most, set| match problem.product(set) {
        total if total <= most => most,
        total => {
            let is_allowed =
                |&i: &usize| solver.cause_against(&problem.combination(set, i)).is_none();
            most.max((0..total).filter(is_allowed).count())
        }
    })
}
