//! The tree of a statechart's states, and the rules that make a chart well formed.

use crate::limits::MAX_DEPTH;
use crate::{
    Component, Error, Expr, Lines, Result, State, StateKind, Statement, Transition, TransitionKind,
};

/// The children of each state, and of the component itself, in order.
pub struct Children(Vec<Vec<usize>>);

impl Children {
    pub fn of(&self, parent: Option<usize>) -> &[usize] {
        &self.0[parent.map_or(0, |parent| parent + 1)]
    }
}

impl StateKind {
    pub fn is_history(self) -> bool {
        matches!(self, Self::History | Self::DeepHistory)
    }

    /// Whether it is a point on the way from one state to another.
    pub fn is_transient(self) -> bool {
        !matches!(self, Self::Plain | Self::Parallel)
    }
}

impl Transition {
    pub fn posts(&self) -> impl Iterator<Item = usize> + Clone {
        [self.post].into_iter().chain(self.also_to.iter().copied())
    }

    pub fn triggers(&self) -> impl Iterator<Item = usize> + Clone {
        self.trigger.into_iter().chain(self.also_on.iter().copied())
    }

    pub fn reads_parameters(&self) -> bool {
        let is_parameter = |expr: &Expr| matches!(expr, Expr::Parameter(_));
        any_part(&self.guard, [&self.effect[..]], is_parameter)
    }
}

fn any_part<'a>(
    guards: impl IntoIterator<Item = &'a Expr>,
    blocks: impl IntoIterator<Item = &'a [Statement]>,
    wanted: impl Fn(&Expr) -> bool,
) -> bool {
    let mut found = false;
    let mut search = |expr: &Expr| expr.visit(&mut |part| found |= wanted(part));
    guards.into_iter().for_each(&mut search);
    for block in blocks {
        Statement::visit(block, &mut |statement| statement.exprs().iter().for_each(&mut search));
    }
    found
}

impl Component {
    /// The states as a user counts them, with their indices.
    pub fn proper_states(&self) -> impl Iterator<Item = (usize, &State)> + Clone {
        self.states.iter().enumerate().filter(|(_, state)| !state.is_pseudo)
    }

    pub fn children(&self) -> Children {
        let mut children = vec![Vec::new(); self.states.len() + 1];
        for (index, state) in self.states.iter().enumerate() {
            children[state.parent.map_or(0, |parent| parent + 1)].push(index);
        }
        Children(children)
    }

    /// The states that hold one, innermost first.
    pub fn ancestors(&self, state: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(self.states[state].parent, |&state| self.states[state].parent)
    }

    /// Whether `inner` lies strictly within `outer`.
    pub fn holds(&self, outer: usize, inner: usize) -> bool {
        self.ancestors(inner).any(|ancestor| ancestor == outer)
    }

    /// Whether two states lie in different regions of one parallel state.
    pub fn are_orthogonal(&self, one: usize, other: usize) -> bool {
        let shared = self.ancestors(one).find(|&ancestor| self.holds(ancestor, other));
        one != other
            && !self.holds(one, other)
            && !self.holds(other, one)
            && shared.is_some_and(|shared| self.states[shared].kind == StateKind::Parallel)
    }

    /// Whether it uses more than a flat machine has. Start dots and choices are flat.
    pub fn needs_chart(&self) -> bool {
        let is_flat_state = |state: &State| {
            matches!(state.kind, StateKind::Plain | StateKind::Start | StateKind::Choice)
                && (state.parent, state.done) == (None, None)
                && state.exit.is_empty()
                && state.defers.is_empty()
        };
        let is_flat_transition = |t: &Transition| {
            t.kind == TransitionKind::External && t.also_to.is_empty() && t.also_on.is_empty()
        };
        !self.states.iter().all(is_flat_state)
            || !self.transitions.iter().all(is_flat_transition)
            || self.has_expr(|expr| matches!(expr, Expr::Active(_)))
    }

    /// Whether some guard, effect or action has such an expression, at any depth.
    pub(crate) fn has_expr(&self, wanted: impl Fn(&Expr) -> bool) -> bool {
        let guards = self.transitions.iter().flat_map(|transition| &transition.guard);
        any_part(guards, self.blocks(), wanted)
    }

    pub(crate) fn check_chart(&self, lines: &Lines) -> Result<()> {
        if !self.is_chart {
            return Ok(());
        }
        let refuse = |lines: &[usize], index: usize, message| {
            Err(Error::at(lines.get(index).copied().unwrap_or(0), message))
        };
        let too_deep = |&state: &usize| self.ancestors(state).nth(MAX_DEPTH).is_some();
        if let Some(state) = (0..self.states.len()).find(too_deep) {
            let name = &self.states[state].name;
            let message = format!("state `{name}` lies within itself, or over {MAX_DEPTH} deep");
            return refuse(&lines.states, state, message);
        }
        for (index, state) in self.states.iter().enumerate() {
            if let Some(flaw) = self.state_flaw(index) {
                return refuse(&lines.states, index, format!("state `{}` {flaw}", state.name));
            }
        }
        // The ends that are entered, or left, together at each fork and join.
        let mut ends = vec![Vec::new(); self.states.len()];
        for (index, t) in self.transitions.iter().enumerate() {
            let mut flaw = self.transition_flaw(t);
            if t.trigger.is_none() && self.states[t.pre].kind == StateKind::Fork {
                flaw = flaw.or_else(|| self.add_orthogonal(&mut ends[t.pre], t.posts()));
            }
            if t.trigger.is_none() && self.states[t.post].kind == StateKind::Join {
                flaw = flaw.or_else(|| self.add_orthogonal(&mut ends[t.post], [t.pre]));
            }
            if let Some(flaw) = flaw {
                let [pre, post] = [t.pre, t.post].map(|state| &self.states[state].name);
                let message = format!("the transition from `{pre}` to `{post}` {flaw}");
                return refuse(&lines.transitions, index, message);
            }
        }
        Ok(())
    }

    fn state_flaw(&self, index: usize) -> Option<&'static str> {
        let state = &self.states[index];
        let parent = state.parent.map(|parent| self.states[parent].kind);
        Some(if parent.is_some_and(StateKind::is_transient) {
            "lies within a pseudostate; move it out"
        } else if state.kind.is_history() && parent.is_none() {
            "is a history outside any state; move it into the state that it remembers"
        } else if parent == Some(StateKind::Parallel)
            && state.kind.is_transient()
            && !state.kind.is_history()
        {
            "lies directly within a parallel state; move it into one of the regions"
        } else if state.initial.is_some_and(|initial| !self.holds(index, initial)) {
            "starts in a state that it does not hold"
        } else if state.initial.is_some() && state.kind == StateKind::Parallel {
            "is parallel, so it starts in all its regions; give each region its initial state"
        } else if state.done.is_some_and(|op| !self.ops[op].parameters.is_empty()) {
            "raises an op that has parameters when it is done; choose one without"
        } else {
            return None;
        })
    }

    fn transition_flaw(&self, t: &Transition) -> Option<String> {
        let differs = |op: &&usize| self.parameters(Some(**op)) != self.parameters(t.trigger);
        if let Some(&op) = t.also_on.iter().find(differs).filter(|_| t.reads_parameters()) {
            let name = &self.ops[op].name;
            return Some(format!(
                "reads a parameter, but `{name}` has other parameters than its first trigger; \
                 give `{name}` a transition of its own"
            ));
        }
        if t.also_to.is_empty() { None } else { self.add_orthogonal(&mut Vec::new(), t.posts()) }
    }

    fn add_orthogonal(
        &self,
        states: &mut Vec<usize>,
        added: impl IntoIterator<Item = usize>,
    ) -> Option<String> {
        for state in added {
            if let Some(&other) = states.iter().find(|&&other| !self.are_orthogonal(state, other)) {
                let [one, other] = [other, state].map(|state| &self.states[state].name);
                return Some(format!(
                    "needs `{one}` and `{other}` to be active together; put them in different \
                     regions of one state"
                ));
            }
            states.push(state);
        }
        None
    }
}
