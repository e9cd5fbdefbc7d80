//! The local phase: single tests evolve toward one uncovered target.

use std::rc::Rc;

use super::select::Selection;
use super::{Breeder, LOCAL};
use crate::generate::search::{Case, Flow, Goal, Guide, Search};
use crate::{Random, Test};

pub(super) struct LocalPhase<'a> {
    breeder: &'a Breeder<'a>,
    selection: &'a Selection,
    /// Made when it is first needed.
    guide: Option<Guide<'a>>,
    /// The targets take turns, so that one out of reach does not hold up the others.
    last_target: Option<usize>,
}

struct Candidate {
    calls: Test,
    distance: f64,
}

impl<'a> LocalPhase<'a> {
    pub fn new(breeder: &'a Breeder<'a>, selection: &'a Selection) -> Self {
        Self { breeder, selection, guide: None, last_target: None }
    }

    /// A test for a target that the best suite misses, if it finds one.
    pub fn run(&mut self, search: &mut Search) -> Flow<Option<Rc<Case>>> {
        let job = self.breeder.job;
        let mut random = Random::stream(job.seed, &[LOCAL, search.generation]);
        let mut missing = search.missing(&search.union(&search.best));
        missing.retain(|&target| target < job.targets.probed());
        if missing.is_empty() {
            return Ok(None);
        }
        let turn = match self.last_target {
            Some(last) => missing.partition_point(|&target| target <= last) % missing.len(),
            None => random.below(missing.len()),
        };
        let target = *self.last_target.insert(missing[turn]);
        let routes = job.targets.routes(job.subject, target);
        let guide = match &mut self.guide {
            Some(guide) => guide,
            none => none.insert(Guide::new(job.subject, self.breeder.graphs)?),
        };
        let goal = (!routes.is_empty()).then(|| guide.goal(&routes[random.below(routes.len())]));
        // The source has no local phase for mappings.
        let Some(goal) = goal.filter(Goal::is_within_one_component) else { return Ok(None) };
        let mut hunt = Hunt { guide, goal, target, found: None };
        hunt.evolve(self.breeder, self.selection, search, &mut random)?;
        let found = hunt.found.map(|calls| search.evaluate(calls));
        search.score()?;
        Ok(found)
    }
}

struct Hunt<'g, 'a> {
    guide: &'g mut Guide<'a>,
    goal: Goal,
    target: usize,
    found: Option<Test>,
}

impl Hunt<'_, '_> {
    fn evolve(
        &mut self,
        breeder: &Breeder,
        selection: &Selection,
        search: &mut Search,
        random: &mut Random,
    ) -> Flow {
        let (settings, seed) = (breeder.job.generator, random.word());
        let size = settings.count("population") as usize;
        let mut known: Vec<Test> = search.best.iter().map(|case| case.test.clone()).collect();
        random.shuffle(&mut known);
        let mut population = Vec::with_capacity(size);
        while population.len() < size && self.found.is_none() {
            let calls = known.pop().unwrap_or_else(|| breeder.walk(usize::MAX, random));
            population.push(self.evaluate(calls, search)?);
        }
        let (mut nearest, mut last_gain) = (f64::INFINITY, 0);
        for generation in 0..settings.count("local-generations") {
            population.sort_by_key(|one| (one.distance.to_bits(), one.calls.len()));
            if population[0].distance < nearest {
                (nearest, last_gain) = (population[0].distance, generation);
            }
            if self.found.is_some() || generation - last_gain >= settings.count("local-stagnation")
            {
                break;
            }
            let fitness: Vec<f64> =
                population.iter().map(|one| 1.0 / (1.0 + one.distance)).collect();
            let (elite, parents) = (selection.elite(size), selection.among(&fitness));
            let mut children = Vec::with_capacity(size + 1);
            while elite + children.len() < size && self.found.is_none() {
                let mut random = Random::stream(seed, &[generation, children.len() as u64]);
                let parents = [(); 2].map(|()| &population[parents.draw(&mut random)].calls);
                for calls in breeder.variation.breed(parents, &mut random) {
                    children.push(self.evaluate(calls, search)?);
                }
            }
            population.truncate(elite);
            search.charge(population.iter().map(|one| one.calls.len()).sum())?;
            population.extend(children.into_iter().take(size - elite));
        }
        Ok(())
    }

    /// A test ends where it comes nearest the goal.
    fn evaluate(&mut self, mut calls: Test, search: &mut Search) -> Flow<Candidate> {
        search.charge(calls.len())?;
        self.guide.follow(&calls);
        let approach = self.guide.approach(&calls, &self.goal);
        if self.found.is_none() && search.covers(&calls, self.target) {
            let nearest = calls.prefix(approach.calls);
            self.found =
                Some(if search.covers(&nearest, self.target) { nearest } else { calls.clone() });
        }
        calls.truncate(approach.calls);
        Ok(Candidate { calls, distance: approach.distance })
    }
}
