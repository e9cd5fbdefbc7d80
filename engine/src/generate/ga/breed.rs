//! Suites as individuals: the first population, crossover and mutation.

use std::rc::Rc;

use super::{GLOBAL, Tests};
use crate::generate::Job;
use crate::generate::search::{Case, Flow, Graph, Mix, Search, Standing, Variation, cross};
use crate::{Random, Test};

#[derive(Clone)]
pub(crate) struct Individual {
    pub tests: Tests,
    pub standing: Standing,
    pub steps: usize,
}

fn steps(tests: &[Rc<Case>]) -> usize {
    tests.iter().map(|case| case.test.len()).sum()
}

impl Individual {
    pub fn new(tests: Tests, search: &mut Search) -> Self {
        Self { standing: search.measure(&tests), steps: steps(&tests), tests }
    }

    /// Makes, pays for and measures `size` individuals, and offers the best of them to the search.
    /// Those that the budget still allowed are offered even if it then halts.
    fn generation(
        search: &mut Search,
        size: usize,
        mut make: impl FnMut(usize, &mut Search) -> Tests,
    ) -> Flow<Vec<Self>> {
        let (mut population, mut held) = (Vec::with_capacity(size), 0);
        let made: Flow = (0..size).try_for_each(|index| {
            let tests = make(index, search);
            let steps = steps(&tests);
            search.charge(steps)?;
            held += size_of::<Self>() + tests.len() * size_of::<Rc<Case>>();
            search.budget.afford(2 * held)?;
            population.push(Self { tests, steps, standing: Standing::default() });
            Ok(())
        });
        search.score()?;
        population.iter_mut().for_each(|one| one.standing = search.measure(&one.tests));
        if let Some(best) = population.iter().min_by_key(|individual| individual.standing.key()) {
            search.offer(&best.tests);
        }
        made.map(|()| population)
    }
}

#[derive(Clone, Copy)]
enum Level {
    Tests,
    Calls,
    Data,
}

pub(crate) struct Breeder<'a> {
    pub job: Job<'a>,
    pub graphs: &'a [Graph],
    pub variation: Variation<'a>,
    walk_length: usize,
}

impl<'a> Breeder<'a> {
    pub fn new(job: &Job<'a>, graphs: &'a [Graph]) -> Self {
        let variation = Variation::new(Mix::new(job.subject), job.generator);
        Self {
            job: *job,
            graphs,
            variation,
            walk_length: job.generator.count("walk-length") as usize,
        }
    }

    /// A walk of at most `most` calls.
    pub fn walk(&self, most: usize, random: &mut Random) -> Test {
        let length = (1 + random.below(self.walk_length)).min(most);
        let mut test = Test::new(self.job.subject).empty_with_room(length.min(64));
        Graph::walk(self.graphs, &mut test, length, &self.variation.mix, random);
        test
    }

    /// With a suite to continue from, the first is that suite, and every second a mutation of it.
    pub fn first_population(&self, search: &mut Search, size: usize) -> Flow<Vec<Individual>> {
        let (start, most) = (search.best.clone(), self.job.generator.count("first-tests"));
        Individual::generation(search, size, |index, search| {
            let mut random = Random::stream(self.job.seed, &[GLOBAL, 0, index as u64]);
            if !start.is_empty() && index % 2 == 0 {
                let mut tests = start.clone();
                if index > 0 {
                    self.mutate(&mut tests, search, &mut random);
                }
                return tests;
            }
            // Even the smallest budget buys a suite.
            let (mut tests, mut left) = (Vec::new(), search.budget_left());
            for _ in 0..1 + random.below(most as usize) {
                let walk = self.walk(left, &mut random);
                left -= walk.len();
                tests.push(search.evaluate(walk));
            }
            tests
        })
    }

    /// The next generation: the first `elite` as they are, and children of the parents drawn.
    pub fn offspring(
        &self,
        search: &mut Search,
        population: &[Individual],
        elite: usize,
        draw: impl Fn(&mut Random) -> usize,
    ) -> Flow<Vec<Individual>> {
        let (generation, mut sibling) = (search.generation, None);
        Individual::generation(search, population.len(), |index, search| {
            if index < elite {
                return population[index].tests.clone();
            }
            sibling.take().unwrap_or_else(|| {
                let mut random = Random::stream(self.job.seed, &[GLOBAL, generation, index as u64]);
                let parents = [(); 2].map(|()| &population[draw(&mut random)].tests[..]);
                let [first, second] = self.breed(parents, search, &mut random);
                sibling = Some(second);
                first
            })
        })
    }

    fn level(&self, random: &mut Random) -> Level {
        let levels = 2 + usize::from(self.variation.has_data());
        [Level::Tests, Level::Calls, Level::Data][random.below(levels)]
    }

    fn breed(
        &self,
        parents: [&[Rc<Case>]; 2],
        search: &mut Search,
        random: &mut Random,
    ) -> [Tests; 2] {
        let mut children = match random.chance(self.variation.crossover_rate) {
            true => self.cross(parents, search, random),
            false => parents.map(<[_]>::to_vec),
        };
        for (child, parent) in children.iter_mut().zip(parents) {
            if child.is_empty() {
                child.push(parent[0].clone());
            }
            if random.chance(self.variation.mutation_rate) {
                self.mutate(child, search, random);
            }
        }
        children
    }

    fn cross(
        &self,
        parents: [&[Rc<Case>]; 2],
        search: &mut Search,
        random: &mut Random,
    ) -> [Tests; 2] {
        let (level, lengths) = (self.level(random), parents.map(<[_]>::len));
        if let Level::Tests = level {
            let mut children = [(); 2].map(|()| Vec::with_capacity(lengths[0] + lengths[1]));
            cross(
                self.variation.crossover(random),
                lengths,
                true,
                random,
                |child, parent, tests| {
                    children[child].extend_from_slice(&parents[parent][tests]);
                },
            );
            return children;
        }
        let chosen = lengths.map(|length| random.below(length));
        let tests = [0, 1].map(|parent| &parents[parent][chosen[parent]].test);
        let crossed = match level {
            Level::Data => self.variation.cross_data(tests, random),
            _ => Some(self.variation.cross_calls(tests, random)),
        };
        let mut children = parents.map(<[_]>::to_vec);
        for (child, calls) in crossed.into_iter().flatten().enumerate() {
            children[child][chosen[child]] = search.evaluate(calls);
        }
        children
    }

    fn mutate(&self, tests: &mut Tests, search: &mut Search, random: &mut Random) {
        let at = random.below(tests.len());
        let mutated = match self.level(random) {
            Level::Calls => Some(self.variation.mutate_calls(&tests[at].test, random)),
            Level::Data => self.variation.mutate_data(&tests[at].test, random),
            Level::Tests => {
                let (amount, add) = (self.variation.amount(random), random.chance(0.5));
                for _ in 0..amount {
                    if add {
                        let walk = search.evaluate(self.walk(usize::MAX, random));
                        tests.insert(random.below(tests.len() + 1), walk);
                    } else if tests.len() > 1 {
                        tests.remove(random.below(tests.len()));
                    }
                }
                None
            }
        };
        if let Some(calls) = mutated {
            tests[at] = search.evaluate(calls);
        }
    }
}
