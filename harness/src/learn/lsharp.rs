//! L# (Vaandrager, Garhewal, Rot and Wißmann, TACAS 2022), with adaptive distinguishing sequences.
//!
//! The basis is a set of nodes that are pairwise apart, so each is another state of the system.
//! Their children are the frontier. A frontier node that is apart from the whole basis joins it,
//! and one that is apart from all but one basis node is taken to be that state. Once all are, the
//! hypothesis is the only machine of at most that many states that fits the tree.

use super::Error;
use super::adaptive::Chooser;
use super::mealy::Mealy;
use super::teacher::Teacher;
use super::tree::{Input, Node, ROOT};

pub struct Learner {
    inputs: usize,
    max_states: usize,
    basis: Vec<Node>,
    /// For each transition, the states that its node was not apart from when last compared.
    candidates: Vec<Candidates>,
    chooser: Chooser,
}

#[derive(Clone, Default)]
struct Candidates {
    states: Vec<u32>,
    /// The size of the basis at that time.
    compared: usize,
}

impl Learner {
    pub fn new(inputs: usize, max_states: usize) -> Self {
        let candidates = vec![Candidates::default(); inputs];
        Self { inputs, max_states, basis: vec![ROOT], candidates, chooser: Chooser::default() }
    }

    pub fn basis(&self) -> &[Node] {
        &self.basis
    }

    /// A hypothesis that fits all that was seen.
    pub fn hypothesis(&mut self, teacher: &mut Teacher) -> Result<Mealy, Error> {
        loop {
            let known = (self.basis.len(), teacher.tree().len());
            let mut transition = 0;
            while transition < self.candidates.len() {
                self.identify(transition, teacher)?;
                transition += 1;
            }
            if known != (self.basis.len(), teacher.tree().len()) {
                continue;
            }
            let tree = teacher.tree();
            let children = self.basis.iter().flat_map(|&node| tree.children(node));
            let machine = Mealy {
                inputs: self.inputs,
                posts: self.candidates.iter().map(|left| left.states[0] as usize).collect(),
                outputs: children.map(|&(_, child)| tree.output(child)).collect(),
            };
            match machine.contradiction(tree) {
                Some(node) => self.refine(&machine, node, teacher)?,
                None => return Ok(machine),
            }
        }
    }

    /// Narrows a transition's post-state down to one, which may be new.
    fn identify(&mut self, transition: usize, teacher: &mut Teacher) -> Result<(), Error> {
        let input = (transition % self.inputs) as Input;
        let node = teacher.step(self.basis[transition / self.inputs], input)?;
        let Candidates { states, compared } = &mut self.candidates[transition];
        if states.first().is_some_and(|&state| self.basis[state as usize] == node) {
            return Ok(());
        }
        states.extend(*compared as u32..self.basis.len() as u32);
        *compared = self.basis.len();
        loop {
            let tree = teacher.tree();
            states.retain(|&state| tree.difference(node, self.basis[state as usize]).is_none());
            if states.len() <= 1 {
                break;
            }
            let mut twins: Vec<Node> = states.iter().map(|&s| self.basis[s as usize]).collect();
            let mut at = node;
            while let Some(input) = self.chooser.best_input(teacher.tree(), &twins) {
                at = teacher.step(at, input)?;
                let tree = teacher.tree();
                let children = twins.iter().filter_map(|&twin| tree.child(twin, input));
                twins = children.filter(|&twin| tree.output(twin) == tree.output(at)).collect();
            }
            if at == node {
                let tree = teacher.tree();
                let end = tree.difference(twins[0], twins[1]).expect("the basis is pairwise apart");
                teacher.walk(node, &tree.word(twins[0], end))?;
            }
        }
        if states.is_empty() {
            if self.basis.len() == self.max_states {
                return Err(Error::TooManyStates(self.max_states));
            }
            states.push(self.basis.len() as u32);
            self.basis.push(node);
            self.candidates.resize(self.basis.len() * self.inputs, Candidates::default());
            teacher.progress.states = self.basis.len();
        }
        Ok(())
    }

    /// `wrong` is the first node of its run whose output the machine does not predict. Bisection
    /// finds a frontier node that is apart from the state that it was taken for.
    pub fn refine(&self, machine: &Mealy, wrong: Node, teacher: &mut Teacher) -> Result<(), Error> {
        let tree = teacher.tree();
        let (mut node, mut witness) = (tree.parent(wrong), vec![tree.input(wrong)]);
        loop {
            let tree = teacher.tree();
            let (path, word) = (tree.path(ROOT, node), tree.word(ROOT, node));
            let frontier = path.iter().take_while(|node| self.basis.contains(node)).count() + 1;
            if word.len() <= frontier {
                return Ok(());
            }
            let middle = frontier.midpoint(word.len());
            let (real, supposed) = (path[middle - 1], self.basis[machine.after(&word[..middle])]);
            let shorter = teacher.walk(supposed, &word[middle..])?;
            teacher.walk(shorter, &witness)?;
            match teacher.tree().difference(real, supposed) {
                Some(end) => (node, witness) = (real, teacher.tree().word(real, end)),
                None => node = shorter,
            }
        }
    }
}
