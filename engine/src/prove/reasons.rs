//! Says why targets are infeasible, in the model's words.
//!
//! A transition needs its pre-state, its trigger, each condition of its guard, and no earlier rival.
//! Each of these becomes a target of its own, and the first that is proved never to occur is the
//! reason. So a reason is a theorem too.

use rustc_hash::FxHashMap;
use statemill_model::{BinaryOp, Expr, StateKind, Transition, Type, UnaryOp, sm};

use super::reach::{Prior, Reach};
use crate::cover::Probes;
use crate::program::{self, Action, Lowering, Term};
use crate::simulate::Code;
use crate::{Budget, Element, Result, Subject};

/// What has just happened when a transition should be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Lead {
    Anything,
    /// Its component has just taken this transition.
    After(Element),
    /// This transition calls its trigger.
    CalledBy(Element),
}

/// An element that should occur.
type Link = (Lead, Element);

/// The links of a route, the simplest first.
fn links(subject: &Subject, route: &[Element]) -> Vec<Link> {
    let alone = route.iter().map(|&element| (Lead::Anything, element));
    let chained = route.windows(2).filter_map(|pair| {
        let &[first @ Element::Transition(c, t), second @ Element::Transition(d, u)] = pair else {
            return None;
        };
        let (t, u) = (&subject.component(c).transitions[t], &subject.component(d).transitions[u]);
        let calls = u.trigger.is_some_and(|op| subject.calls(&t.effect).contains(&(d, op)));
        match c == d {
            true => (t.post == u.pre).then_some((Lead::After(first), second)),
            false => calls.then_some((Lead::CalledBy(first), second)),
        }
    });
    alone.chain(chained).collect()
}

pub(super) struct Reasons {
    /// For each link, its needs in order: the number of a target, and what to say if it is never hit.
    needs: FxHashMap<Link, Vec<(usize, String)>>,
    reach: Reach,
}

impl Reasons {
    pub fn new(
        subject: &Subject,
        routes: impl Iterator<Item = Vec<Element>>,
        budget: &Budget,
    ) -> Result<Self> {
        let mut builder = Builder {
            subject,
            probes: Probes::new(subject),
            targets: 0,
            flags: FxHashMap::default(),
        };
        let links: indexmap::IndexSet<Link> =
            routes.flat_map(|route| links(subject, &route)).collect();
        builder.reserve_flags(&links);
        let needs = links.iter().map(|&link| (link, builder.needs(link))).collect();
        builder.raise_flags();
        let program = program::lower(subject, &builder.probes);
        Ok(Self {
            needs,
            reach: Reach::new(
                &program,
                &Code::new(&program),
                Prior::none(builder.targets),
                budget,
            )?,
        })
    }

    /// Why a route cannot be taken, if one of its needs is proved never to be met.
    pub fn of(&self, subject: &Subject, route: &[Element]) -> Option<String> {
        links(subject, route).into_iter().find_map(|link| {
            let needs = &self.needs[&link];
            let last = needs.last().filter(|(need, _)| self.reach.infeasible[*need])?;
            let (_, reason) =
                needs.iter().find(|(need, _)| self.reach.never_hit[*need]).unwrap_or(last);
            Some(match link {
                (Lead::Anything, element) if route.len() > 1 => {
                    format!("{} is infeasible: {reason}", subject.name(element))
                }
                _ => reason.clone(),
            })
        })
    }
}

struct Builder<'a> {
    subject: &'a Subject,
    probes: Probes,
    targets: usize,
    /// The ghost slot, and its value, that say that a lead holds.
    flags: FxHashMap<Lead, (usize, i64)>,
}

impl Builder<'_> {
    /// One ghost names the caller, and one for each component its latest transition.
    fn reserve_flags(&mut self, links: &indexmap::IndexSet<Link>) {
        let mut ghosts = FxHashMap::default();
        for (&(lead, _), value) in links.iter().zip(1..) {
            let owner = match lead {
                Lead::Anything => continue,
                Lead::After(transition) => Some(transition.component()),
                Lead::CalledBy(_) => None,
            };
            let ghost = *ghosts.entry(owner).or_insert_with(|| self.probes.ghost(links.len()));
            self.flags.entry(lead).or_insert((ghost, value));
        }
    }

    /// Comes after the needs, whose probes must see the flags as they were before a transition.
    fn raise_flags(&mut self) {
        let set = |ghost, value| Action::Assign(ghost, Term::Const(value));
        let caller =
            self.flags.iter().find(|(lead, _)| matches!(lead, Lead::CalledBy(_))).map(|f| f.1.0);
        for (c, component) in self.subject.components() {
            let own = |lead: &Lead| matches!(lead, Lead::After(t) if t.component() == c);
            let latest = self.flags.iter().find(|(lead, _)| own(lead)).map(|flag| flag.1.0);
            for (index, transition) in component.transitions.iter().enumerate() {
                let element = Element::Transition(c, index);
                let value = self.flags.get(&Lead::After(element)).map_or(0, |flag| flag.1);
                for action in latest
                    .map(|ghost| set(ghost, value))
                    .into_iter()
                    .chain(caller.map(|g| set(g, 0)))
                {
                    self.probes.add(element, action);
                }
                if let Some(&(ghost, value)) = self.flags.get(&Lead::CalledBy(element)) {
                    for op in self.subject.calls(&transition.effect) {
                        self.probes.carry(element, op, ghost, value);
                    }
                }
            }
        }
    }

    /// A new target, and the action that hits it when the lead and the condition hold.
    fn probe(&mut self, lead: Lead, condition: Option<Term>) -> (usize, Action) {
        let flag = self.flags.get(&lead);
        let flag = flag.map(|&(ghost, value)| {
            Term::binary(BinaryOp::Eq, Term::Slot(ghost), Term::Const(value))
        });
        let wrap = |action, condition| Action::If(condition, vec![action], Vec::new());
        self.targets += 1;
        (
            self.targets - 1,
            condition.into_iter().chain(flag).fold(self.probes.hit(self.targets - 1), wrap),
        )
    }

    fn occurs(&mut self, lead: Lead, element: Element, otherwise: String) -> (usize, String) {
        let (target, action) = self.probe(lead, None);
        self.probes.add(element, action);
        (target, otherwise)
    }

    fn needs(&mut self, (lead, element): Link) -> Vec<(usize, String)> {
        let subject = self.subject;
        let (c, index) = match element {
            Element::State(..) => {
                return vec![self.occurs(
                    lead,
                    element,
                    format!("nothing reaches {}", subject.name(element)),
                )];
            }
            Element::Transition(c, index) => (c, index),
        };
        let component = subject.component(c);
        let transition = &component.transitions[index];
        let pre = subject.name(Element::State(c, transition.pre));
        let trigger = transition.trigger.map(|op| subject.qualify(c, &component.ops[op].name));
        let trigger = trigger.unwrap_or_else(|| "settling".to_owned());
        let (when, never_offered) = match lead {
            Lead::Anything => (format!("in {pre}"), format!("{trigger} never happens in {pre}")),
            Lead::After(t) => {
                let t = subject.name(t);
                (
                    format!("after {t}"),
                    format!("{trigger} never happens in {pre} straight after {t}"),
                )
            }
            Lead::CalledBy(t) => {
                let t = subject.name(t);
                (format!("when {t} calls {trigger}"), format!("{t} never calls {trigger} in {pre}"))
            }
        };
        let mut needs = Vec::new();
        if lead == Lead::Anything {
            needs.push(self.occurs(
                lead,
                Element::State(c, transition.pre),
                format!("nothing reaches {pre}"),
            ));
        }
        let lowering = Lowering { subject, program: subject.program(), component: c };
        let conditions = conditions(subject, c, transition).into_iter();
        let conditions =
            conditions.map(|(expr, never)| (Some(lowering.term(expr)), format!("{never} {when}")));
        // A step passes through a pseudostate, whose transitions are thus never on offer.
        let kind = component.states[transition.pre].kind;
        let waits = !kind.is_transient() || kind == StateKind::Choice;
        let offered = std::iter::once((None, never_offered)).chain(conditions).filter(|_| waits);
        for (condition, otherwise) in offered {
            let (target, action) = self.probe(lead, condition);
            self.probes.add_offered(element, action);
            needs.push((target, otherwise));
        }
        let same_cell = |rival: &&Transition| {
            (rival.pre, rival.trigger) == (transition.pre, transition.trigger)
        };
        let earlier = component.transitions[..index].iter().filter(same_cell);
        let rivals: Vec<&str> = earlier.clone().map(|rival| &*rival.name).collect();
        let divides = earlier.chain([transition]).filter_map(|t| t.guard.as_ref()).any(may_fault);
        let untaken = match rivals[..] {
            [] => format!("its guard never holds {when}"),
            _ => format!("whenever its guard holds {when}, {} comes first", rivals.join(" or ")),
        };
        let untaken = if divides { untaken + ", or a guard divides by zero" } else { untaken };
        needs.push(self.occurs(lead, element, untaken));
        needs.push(self.occurs(lead, element, format!("every step that takes it {when} faults")));
        needs
    }
}

/// Each condition of a guard and then the whole, with what to say if it never holds. A probe must
/// not fault, so those that divide are left out.
fn conditions<'a>(
    subject: &Subject,
    c: usize,
    transition: &'a Transition,
) -> Vec<(&'a Expr, String)> {
    let text = |expr| sm::expr(subject.model(), subject.component(c), transition.trigger, expr);
    let (mut parts, mut pending) = (Vec::new(), Vec::from_iter(&transition.guard));
    while let Some(expr) = pending.pop() {
        let (named, truth) = match expr {
            Expr::Binary(BinaryOp::And, left, right) => {
                pending.extend([&**right, &**left]);
                continue;
            }
            Expr::Unary(UnaryOp::Not, operand) => (&**operand, true),
            Expr::Binary(BinaryOp::Eq, left, right) => match **right {
                Expr::Literal(Type::Bool, wanted) => (&**left, wanted == 0),
                _ => (expr, false),
            },
            _ => (expr, false),
        };
        parts.push((expr, format!("`{}` is always {truth}", text(named))));
    }
    if let Some(guard) = transition.guard.as_ref().filter(|_| parts.len() > 1) {
        parts.push((guard, format!("the conditions of `{}` never hold together", text(guard))));
    }
    parts.retain(|(expr, _)| !may_fault(expr));
    parts
}

fn may_fault(expr: &Expr) -> bool {
    let mut divides = false;
    expr.visit(&mut |part| {
        if let Expr::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) = part {
            divides |= !matches!(**divisor, Expr::Literal(_, value) if value != 0);
        }
    });
    divides
}
