//! `mosa` (Panichella et al.): single tests evolve, each uncovered target is an objective, and an
//! archive keeps the shortest test of each covered one.

use std::cmp::Reverse;
use std::rc::Rc;

use super::StopReason;
use super::generator::Method;
use super::search::{
    Approach, Case, Flow, Goal, Graph, Guide, Mix, Search, TargetSet, Variation, best_first,
    reorder,
};
use super::settings::{self, Kind, Setting};
use crate::{Random, Test};

pub(super) static METHOD: Method = Method {
    name: "mosa",
    settings: &[
        settings::BUDGET,
        settings::population("50", settings::SORTED_BY_FRONTS),
        settings::GENERATIONS,
        settings::CROSSOVER,
        settings::CROSSOVER_RATE,
        settings::MUTATION_RATE,
        settings::VARIANCE,
        settings::WALK_LENGTH,
        Setting {
            name: "objectives",
            kind: Kind::Count(1, 100_000),
            default: "32",
            help: "The most uncovered targets that are pursued at once",
        },
    ],
    refuses: |_| None,
    run: |job, budget| Search::run(job, budget, search),
};

/// After this many generations without new coverage, other targets get their turn.
const PATIENCE: u64 = 100;

struct Archive {
    shortest: Vec<Option<Rc<Case>>>,
    covered: TargetSet,
}

impl Archive {
    /// Returns how many targets are new.
    fn offer(&mut self, case: &Rc<Case>) -> usize {
        case.each_target(|target| {
            if self.shortest[target].as_ref().is_none_or(|old| case.steps < old.steps) {
                self.shortest[target] = Some(case.clone());
            }
        });
        let gain = self.covered.gain(case);
        self.covered.add(case);
        gain
    }

    /// Its tests, without those that the others make needless.
    fn suite(self) -> Vec<Rc<Case>> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut covering = vec![0_u32; self.shortest.len()];
        let tests =
            self.shortest.into_iter().flatten().filter(|case| seen.insert(Rc::as_ptr(case)));
        let mut tests: Vec<Rc<Case>> = tests.collect();
        tests.iter().for_each(|case| case.each_target(|target| covering[target] += 1));
        tests.sort_by_key(|case| case.steps);
        tests.retain(|case| {
            let mut needed = false;
            case.each_target(|target| needed |= covering[target] == 1);
            case.each_target(|target| covering[target] -= u32::from(!needed));
            needed
        });
        tests.sort_by_key(|case| Reverse(case.steps));
        tests
    }
}

struct Candidate {
    calls: Test,
    /// If it is the best test for an objective, how many calls bring it nearest.
    nearest: Option<usize>,
    /// How near it comes to each objective, by that one's rising number. A survivor keeps them.
    approaches: Vec<(usize, Approach)>,
}

struct Objective {
    number: usize,
    target: usize,
    goal: Goal,
}

impl Candidate {
    fn new(calls: Test) -> Self {
        Self { calls, nearest: None, approaches: Vec::new() }
    }

    fn measure(&mut self, objectives: &[Objective], guide: &mut Guide) {
        self.nearest = None;
        self.approaches
            .retain(|(own, _)| objectives.binary_search_by_key(own, |o| o.number).is_ok());
        let new = &objectives[self.approaches.len()..];
        if !new.is_empty() {
            guide.follow(&self.calls);
        }
        self.approaches
            .extend(new.iter().map(|new| (new.number, guide.approach(&self.calls, &new.goal))));
    }
}

fn search(search: &mut Search) -> Flow<StopReason> {
    let targets = search.job.targets.len();
    search.budget.afford(targets * 20)?;
    let mut archive = Archive { shortest: vec![None; targets], covered: TargetSet::new(targets) };
    search.best.iter().for_each(|case| _ = archive.offer(case));
    let halt = evolve(search, &mut archive);
    search.offer(&archive.suite());
    halt
}

fn evolve(search: &mut Search, archive: &mut Archive) -> Flow<StopReason> {
    let job = search.job;
    let graphs = Graph::all(job.subject);
    let variation = Variation::new(Mix::new(job.subject), job.generator);
    let mut guide = Guide::new(job.subject, &graphs)?;
    let [size, longest, most] =
        ["population", "walk-length", "objectives"].map(|key| job.generator.count(key) as usize);
    let mut random = Random::new(job.seed);
    let (mut waiting, mut objectives, mut number) = (Vec::new(), Vec::<Objective>::new(), 0);
    let (mut population, mut last_gain) = (Vec::<Candidate>::new(), 0);
    loop {
        let mut children = Vec::with_capacity(size + 1);
        while children.len() < size {
            let random = &mut Random::stream(job.seed, &[search.generation, children.len() as u64]);
            if population.is_empty() {
                let mut test = Test::new(job.subject);
                let length = (1 + random.below(longest)).min(search.budget_left());
                Graph::walk(&graphs, &mut test, length, &variation.mix, random);
                children.push(test);
            } else {
                let [first, second] = [(); 2].map(|()| parent(&population, &search.best, random));
                children.extend(variation.breed([&first, &second], random));
            }
        }
        search.quarry.retain(|&mutant| !archive.covered.0[job.targets.probed() + mutant as usize]);
        let mut cases = Vec::with_capacity(children.len());
        let paid: Flow = children.iter().try_for_each(|calls| {
            search.charge(calls.len()).map(|()| cases.push(search.evaluate(calls.clone())))
        });
        search.score()?;
        for case in cases {
            if let gain @ 1.. = archive.offer(&case) {
                search.extend(case, gain);
                last_gain = search.generation;
            }
        }
        if search.is_full() {
            return Ok(StopReason::Covered);
        }
        paid?;
        search.next_generation()?;

        objectives.retain(|objective| !archive.covered.0[objective.target]);
        if (search.generation - last_gain).is_multiple_of(PATIENCE) {
            objectives.clear();
        }
        if objectives.is_empty() && waiting.is_empty() {
            waiting = search.missing(&archive.covered);
            random.shuffle(&mut waiting);
        }
        while objectives.len() < most
            && let Some(target) = waiting.pop()
        {
            let routes = job.targets.routes(job.subject, target);
            if !archive.covered.0[target] && !routes.is_empty() {
                let goal = guide.goal(&routes[random.below(routes.len())]);
                objectives.push(Objective { number, target, goal });
                number += 1;
            }
        }
        let all = children.into_iter().map(Candidate::new).chain(population);
        population = survivors(all.collect(), &objectives, &mut guide, size);
    }
}

/// Mostly the winner of a tournament, at times cut where it is nearest its objective, and
/// otherwise a test that added coverage.
fn parent(population: &[Candidate], archived: &[Rc<Case>], random: &mut Random) -> Test {
    if !archived.is_empty() && random.chance(0.2) {
        return random.pick(archived).test.clone();
    }
    let winner = &population[random.below(population.len()).min(random.below(population.len()))];
    winner.calls.prefix(winner.nearest.filter(|_| random.chance(0.5)).unwrap_or(winner.calls.len()))
}

/// Preference sorting: first the best test for each objective, then the rest by fronts.
fn survivors(
    mut tests: Vec<Candidate>,
    objectives: &[Objective],
    guide: &mut Guide,
    size: usize,
) -> Vec<Candidate> {
    tests.iter_mut().for_each(|test| test.measure(objectives, guide));
    let distances = |test: &Candidate| Vec::from_iter(test.approaches.iter().map(|a| a.1.distance));
    let points = Vec::from_iter(tests.iter().map(distances));
    let mut order = Vec::new();
    for objective in 0..objectives.len() {
        let approach = |at: usize| tests[at].approaches[objective].1;
        let key = |&at: &usize| (approach(at).distance.to_bits(), tests[at].calls.len());
        let best = (0..tests.len()).min_by_key(key).expect("a population is not empty");
        let calls = approach(best).calls;
        if tests[best].nearest.replace(calls).is_none() {
            order.push(best);
        }
    }
    let mut others: Vec<usize> =
        (0..tests.len()).filter(|&at| tests[at].nearest.is_none()).collect();
    others.sort_by_key(|&at| tests[at].calls.len());
    order.extend(best_first(&points, &others, size.saturating_sub(order.len())));
    reorder(tests, &order)
}
