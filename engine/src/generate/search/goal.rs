//! How near a test comes to a target: the transitions still to take, whether the next call is
//! missing, and how nearly its guard holds.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use statemill_model::{BinaryOp, UnaryOp};

use super::graph::{Edge, Graph};
use crate::program::{NONE, Program, Term};
use crate::{Element, Hits, Result, Subject, Targets, Test};

/// A route to a target, split by component.
pub(crate) struct Goal {
    legs: Vec<Leg>,
}

struct Leg {
    component: usize,
    stops: Vec<Stop>,
}

struct Stop {
    element: Element,
    /// From each state to where the element is or starts.
    distances: Rc<[u32]>,
    /// Whether it must come straight after the stop before it.
    follows: bool,
}

impl Goal {
    pub fn is_within_one_component(&self) -> bool {
        self.legs.len() == 1
    }
}

/// The point at which a test is nearest a goal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Approach {
    /// 0 where the test passes the whole route.
    pub distance: f64,
    /// How many of its calls that takes.
    pub calls: usize,
}

pub(crate) struct Guide<'a> {
    program: &'a Program,
    graphs: &'a [Graph],
    /// Its probes tell which transitions a test takes.
    tracker: Targets,
    transitions: Vec<Element>,
    /// The states that each transition leaves and enters.
    ends: FxHashMap<Element, Vec<(usize, usize)>>,
    distances: FxHashMap<Element, Rc<[u32]>>,
    /// Of the test last followed: the transitions that it took, and before each call and at its
    /// end, how many of them it had taken and its configuration.
    taken: Hits,
    taken_before: Vec<usize>,
    configs: Vec<i64>,
}

impl<'a> Guide<'a> {
    pub fn new(subject: &'a Subject, graphs: &'a [Graph]) -> Result<Self> {
        let tracker = Targets::new(subject, &"transitions".parse()?, &Default::default())?;
        let mut ends = FxHashMap::<_, Vec<_>>::default();
        for (component, graph) in graphs.iter().enumerate() {
            for (pre, out) in graph.out.iter().enumerate() {
                for edge in out {
                    let element = Element::Transition(component, edge.transition);
                    ends.entry(element).or_default().push((pre, edge.post));
                }
            }
        }
        Ok(Self {
            program: subject.program(),
            graphs,
            transitions: (0..tracker.len()).map(|t| tracker.routes(subject, t)[0][0]).collect(),
            tracker,
            ends,
            distances: FxHashMap::default(),
            taken: Hits::default(),
            taken_before: Vec::new(),
            configs: Vec::new(),
        })
    }

    pub fn goal(&mut self, route: &[Element]) -> Goal {
        const CACHED: usize = 1024;
        if self.distances.len() > CACHED {
            self.distances.clear();
        }
        let mut legs: Vec<Leg> = Vec::new();
        for &element in route {
            let component = element.component();
            let at = legs.iter().position(|leg| leg.component == component).unwrap_or_else(|| {
                legs.push(Leg { component, stops: Vec::new() });
                legs.len() - 1
            });
            let (graph, ends) =
                (&self.graphs[component], |e| self.ends.get(&e).into_iter().flatten());
            let distances = self.distances.entry(element).or_insert_with(|| match element {
                // A chart drives itself from one state, which stands for all.
                _ if self.program.chart(component).is_some() => [0].into(),
                Element::State(_, state) => graph.distances(std::iter::once(state)).into(),
                Element::Transition(..) => graph.distances(ends(element).map(|e| e.0)).into(),
            });
            let last = legs[at].stops.last();
            let follows = last.is_some_and(|last| ends(last.element).any(|e| distances[e.1] == 0));
            legs[at].stops.push(Stop { element, distances: distances.clone(), follows });
        }
        Goal { legs }
    }

    /// Runs a test, for [`Guide::approach`].
    pub fn follow(&mut self, calls: &Test) {
        self.taken.0.clear();
        self.taken_before.clear();
        self.configs.clear();
        let mut simulator = self.tracker.simulator();
        let mut steps = calls.steps();
        let mut going = simulator.start(&mut self.taken).is_ok();
        while going {
            self.taken_before.push(self.taken.0.len());
            self.configs.extend_from_slice(simulator.config());
            going = steps.next().is_some_and(|step| simulator.step(step, &mut self.taken).is_ok());
        }
    }

    /// Where the test last followed, which is `calls`, comes nearest a goal.
    pub fn approach(&self, calls: &Test, goal: &Goal) -> Approach {
        let mut nearest = Approach { distance: f64::INFINITY, calls: 0 };
        let mut passed = smallvec::SmallVec::<[usize; 2]>::from_elem(0, goal.legs.len());
        let configs = self.configs.chunks_exact(self.tracker.program.slots.len());
        let mut seen = 0;
        for (at, (config, &taken)) in configs.zip(&self.taken_before).enumerate() {
            let mut level = 0.0;
            for (leg, passed) in goal.legs.iter().zip(&mut passed) {
                let taken = self.taken.0[seen..taken].iter().map(|&t| self.transitions[t as usize]);
                for transition in taken.filter(|t| t.component() == leg.component) {
                    *passed = leg.advance(*passed, transition);
                }
                level += leg.level(*passed, config[self.graphs[leg.component].slot] as usize);
            }
            seen = taken;
            if level < nearest.distance {
                let call = (at < calls.len()).then(|| calls.step(at));
                let legs = goal.legs.iter().zip(&passed);
                let rest: f64 =
                    legs.map(|(leg, &passed)| self.rest(leg, passed, config, call)).sum();
                if level + rest < nearest.distance {
                    nearest = Approach { distance: level + rest, calls: calls.len().min(at + 1) };
                }
            }
            // Routes through several components must be passed in one step.
            if goal.legs.len() > 1 {
                passed.fill(0);
            }
        }
        nearest
    }

    /// Below 1: what the next call lacks to take a transition on a shortest way.
    fn rest(&self, leg: &Leg, passed: usize, config: &[i64], call: Option<crate::Step>) -> f64 {
        let graph = &self.graphs[leg.component];
        let state = config[graph.slot] as usize;
        let Some(stop) = leg.stops.get(passed) else { return 0.0 };
        let leads_on = |edge: &&Edge| match stop.distances[state] {
            0 => stop.element == Element::Transition(leg.component, edge.transition),
            distance => stop.distances[edge.post] < distance,
        };
        let lacks = graph.out[state].iter().filter(leads_on).map(|edge| {
            let call = call.filter(|call| Some(call.input) == edge.input);
            let gap = match edge.guard {
                NONE => 0.0,
                guard => Values { config, args: call.map_or(&[], |call| call.args) }
                    .gap(&self.program.guards[guard as usize], true),
            };
            0.1 + if call.is_some() { 0.0 } else { 0.3 } + 0.5 * gap / (gap + 1.0)
        });
        lacks.reduce(f64::min).unwrap_or(0.0)
    }
}

impl Leg {
    /// How many stops are passed once a transition is taken.
    fn advance(&self, passed: usize, transition: Element) -> usize {
        match self.stops.get(passed) {
            Some(stop) if stop.element == transition => passed + 1,
            Some(stop) if stop.follows => usize::from(self.stops[0].element == transition),
            _ => passed,
        }
    }

    /// Passing a stop outweighs any distance.
    fn level(&self, passed: usize, state: usize) -> f64 {
        let Some(stop) = self.stops.get(passed) else { return 0.0 };
        let states = stop.distances.len();
        let distance = (stop.distances[state] as usize).min(states);
        ((self.stops.len() - passed - 1) * (states + 1) + distance) as f64
    }
}

struct Values<'a> {
    config: &'a [i64],
    args: &'a [i64],
}

impl Values<'_> {
    /// A division by zero counts as 0.
    fn of(&self, term: &Term) -> i64 {
        term.evaluate(self.config, self.args).unwrap_or(0)
    }

    /// The branch distance: 0 where the term has the wanted truth value.
    fn gap(&self, term: &Term, wanted: bool) -> f64 {
        match term {
            Term::Unary(UnaryOp::Not, operand) => self.gap(operand, !wanted),
            Term::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (left, right) = (self.gap(left, wanted), self.gap(right, wanted));
                if (*op == BinaryOp::And) == wanted { left + right } else { left.min(right) }
            }
            _ if (self.of(term) != 0) == wanted => 0.0,
            Term::Binary(op, left, right) if op.is_comparison() => {
                self.of(left).abs_diff(self.of(right)) as f64 + 1.0
            }
            _ => 1.0,
        }
    }
}
