//! Which of a step's conditions a tester has to arrange.
//!
//! In a diagram, every condition under a trigger is an argument of each step with that trigger. A
//! step needs only those that are in a guard which it tries.

use rustc_hash::{FxHashMap, FxHashSet};
use statemill_engine::{Element, Subject, Test};
use statemill_model::{Component, Expr, StateKind, Statement, Transition, Type};

pub struct Conditions<'a> {
    subject: &'a Subject,
    components: FxHashMap<usize, Uses>,
}

/// What one component does with its arguments.
struct Uses {
    /// By state, in order of priority.
    leaving: Vec<Vec<usize>>,
    /// The variables that only the branches of choices read.
    carriers: FxHashSet<usize>,
    /// By op and position: the `bool` parameters that reach guards, and nothing else.
    conditions: FxHashSet<(usize, usize)>,
}

fn parts<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<&'a Expr> {
    let mut parts = Vec::new();
    exprs.into_iter().for_each(|expr| expr.visit(&mut |part| parts.push(part)));
    parts
}

fn parts_of_block(block: &[Statement]) -> Vec<&Expr> {
    let mut exprs = Vec::new();
    Statement::visit(block, &mut |statement| exprs.extend(statement.exprs()));
    parts(exprs)
}

fn variable(expr: &Expr) -> Option<usize> {
    if let Expr::Variable(index) = *expr { Some(index) } else { None }
}

fn parameter(expr: &Expr) -> Option<usize> {
    if let Expr::Parameter(index) = *expr { Some(index) } else { None }
}

impl Uses {
    fn of(component: &Component) -> Self {
        let Component { states, transitions, ops, .. } = component;
        let mut leaving = vec![Vec::new(); states.len()];
        transitions.iter().enumerate().for_each(|(at, t)| leaving[t.pre].push(at));
        let is_branch = |t: &&Transition| states[t.pre].kind == StateKind::Choice;
        let (branches, others): (Vec<_>, Vec<_>) = transitions.iter().partition(is_branch);
        let [asked, mut elsewhere] =
            [branches, others].map(|own| parts(own.into_iter().flat_map(|t| &t.guard)));
        elsewhere.extend(component.blocks().flat_map(parts_of_block));
        let mut carriers: FxHashSet<_> = asked.into_iter().filter_map(variable).collect();
        elsewhere.into_iter().filter_map(variable).for_each(|read| _ = carriers.remove(&read));

        let mut uses = Self { leaving, carriers, conditions: FxHashSet::default() };
        let mut data = FxHashSet::default();
        for transition in transitions {
            let (mut guarding, mut computing) = (parts(&transition.guard), Vec::new());
            for statement in &transition.effect {
                let is_handover = uses.handover(statement).is_some();
                let list = if is_handover { &mut guarding } else { &mut computing };
                list.extend(parts_of_block(std::slice::from_ref(statement)));
            }
            for op in transition.triggers() {
                let places = |part: &&Expr| Some((op, parameter(part)?));
                uses.conditions.extend(guarding.iter().filter_map(places));
                data.extend(computing.iter().filter_map(places));
            }
        }
        // A deferred call meets its guards in a later step.
        let deferred: FxHashSet<_> = states.iter().flat_map(|state| &state.defers).collect();
        uses.conditions.retain(|place @ (op, at)| {
            ops[*op].parameters[*at].ty == Type::Bool
                && !data.contains(place)
                && !deferred.contains(op)
        });
        uses
    }

    /// The carrier, and the parameter that the statement hands on in it.
    fn handover(&self, statement: &Statement) -> Option<(usize, usize)> {
        let Statement::Assign { variable, value } = statement else { return None };
        self.carriers.contains(variable).then_some((*variable, parameter(value)?))
    }
}

impl<'a> Conditions<'a> {
    pub fn new(subject: &'a Subject) -> Self {
        let components = subject.components().map(|(c, drawn)| (c, Uses::of(drawn))).collect();
        Self { subject, components }
    }

    /// By step and parameter: whether the tester needs the argument. `route` is the test's.
    pub fn needed(&self, test: &Test, route: &[Vec<Element>]) -> Vec<Vec<bool>> {
        let (subject, mut simulator) = (self.subject, self.subject.simulator());
        let mut needed: Vec<Vec<bool>> = Vec::with_capacity(test.len());
        // By component and carrier: the step and the parameter whose value it holds.
        let mut carried = FxHashMap::<(usize, usize), (usize, usize)>::default();
        _ = simulator.start(&mut ());
        for ((now, step), passed) in test.steps().enumerate().zip(&route[1..]) {
            let input = subject.inputs()[step.input];
            let conditions = &self.components[&input.component].conditions;
            let parameters = 0..subject.op(step.input).parameters.len();
            needed.push(parameters.map(|at| !conditions.contains(&(input.op, at))).collect());
            let active = subject.active_states(simulator.config(), input.component);
            _ = simulator.step(step, &mut ());

            let taken = passed.iter().filter_map(|&element| match element {
                Element::Transition(c, at) => Some((c, at, &subject.component(c).transitions[at])),
                Element::State(..) => None,
            });
            let is_called = |t: &Transition| t.triggers().any(|op| op == input.op);
            for state in active {
                let is_own = |&(c, _, t): &(_, _, &Transition)| {
                    c == input.component && t.pre == state && is_called(t)
                };
                let last = taken.clone().find(is_own).map_or(usize::MAX, |(_, at, _)| at);
                let tried = self.tried(input.component, state, last).filter(|t| is_called(t));
                let read = parts(tried.flat_map(|t| &t.guard)).into_iter().filter_map(parameter);
                read.for_each(|at| needed[now][at] = true);
            }
            for (c, at, transition) in taken {
                let uses = &self.components[&c];
                if subject.component(c).states[transition.pre].kind == StateKind::Choice {
                    let read = parts(self.tried(c, transition.pre, at).flat_map(|t| &t.guard));
                    let sources = read.into_iter().filter_map(|e| carried.get(&(c, variable(e)?)));
                    sources.for_each(|&(step, at)| needed[step][at] = true);
                }
                if c == input.component && is_called(transition) {
                    let handed = transition.effect.iter().filter_map(|each| uses.handover(each));
                    carried.extend(handed.map(|(carrier, at)| ((c, carrier), (now, at))));
                }
            }
        }
        needed
    }

    /// The transitions out of a state, up to the one that is taken.
    fn tried(&self, c: usize, state: usize, last: usize) -> impl Iterator<Item = &'a Transition> {
        let transitions = &self.subject.component(c).transitions;
        let leaving = self.components[&c].leaving[state].iter();
        leaving.take_while(move |&&at| at <= last).map(move |&at| &transitions[at])
    }
}
