//! Answers the learner's questions from the tree, and asks the system only what is new.

use super::tree::{Input, Node, Output, ROOT, Tree};
use super::{Cache, Error, Knowledge, Progress, System};

pub struct Teacher<'a> {
    pub known: &'a mut Knowledge,
    pub system: &'a mut dyn System,
    pub cache: Option<&'a mut Cache>,
    pub listener: &'a mut dyn FnMut(Progress),
    pub progress: Progress,
    /// Where the system is. A question that leads on from there needs no reset.
    pub position: Option<Node>,
    /// Whether the run up to `position` has anything that the cache lacks.
    pub is_new: bool,
}

impl Teacher<'_> {
    pub fn tree(&self) -> &Tree {
        &self.known.tree
    }

    pub fn step(&mut self, node: Node, input: Input) -> Result<Node, Error> {
        self.walk(node, &[input])
    }

    pub fn walk(&mut self, node: Node, word: &[Input]) -> Result<Node, Error> {
        self.check(node, word, &[])
    }

    /// As [`Self::walk`], but ends at the first new output that is not the one `expected` there.
    pub fn check(
        &mut self,
        mut node: Node,
        word: &[Input],
        expected: &[Output],
    ) -> Result<Node, Error> {
        for (at, &input) in word.iter().enumerate() {
            match self.tree().child(node, input) {
                Some(child) => node = child,
                None => return self.ask(node, &word[at..], expected.get(at..).unwrap_or_default()),
            }
        }
        Ok(node)
    }

    /// Takes the system to a node, and on by a word.
    fn ask(&mut self, node: Node, word: &[Input], expected: &[Output]) -> Result<Node, Error> {
        let position = self.position.filter(|&at| self.tree().leads_to(at, node));
        let (resets, mut at) = (position.is_none(), position.unwrap_or(ROOT));
        if resets {
            self.save()?;
            (self.listener)(self.progress);
        }
        let mut inputs = self.tree().word(at, node);
        let replayed = inputs.len();
        inputs.extend(word);
        self.progress.resets += u64::from(resets);
        self.progress.steps += inputs.len() as u64;
        let name = |&input: &Input| self.known.inputs[input as usize].as_str();
        let mut shown = Vec::with_capacity(inputs.len() + 1);
        if let Err(trouble) =
            self.system.run(resets, &Vec::from_iter(inputs.iter().map(name)), &mut shown)
        {
            inputs.truncate(shown.len() + usize::from(!resets));
            let run = [self.tree().word(ROOT, at), inputs].concat();
            return Err(Error::Adapter(trouble, run.iter().map(name).map(Into::into).collect()));
        }
        let mut shown = shown.into_iter();
        if resets {
            self.known.record_start(shown.next().unwrap_or_default())?;
        }
        for (step, &input) in inputs.iter().enumerate() {
            at = self.known.record(at, input, shown.next().unwrap_or_default())?;
            let wanted = step.checked_sub(replayed).and_then(|new| expected.get(new));
            if wanted.is_some_and(|&output| output != self.tree().output(at)) {
                break;
            }
        }
        (self.position, self.is_new) = (Some(at), true);
        // Later answers are left out, so that sending ahead never changes what is asked next.
        if shown.next().is_some() {
            self.save()?;
            self.position = None;
        }
        Ok(at)
    }

    /// Adds the current run to the cache.
    pub fn save(&mut self) -> Result<(), Error> {
        match (&mut self.cache, self.position, std::mem::take(&mut self.is_new)) {
            (Some(cache), Some(end), true) => cache.append(self.known, end),
            _ => Ok(()),
        }
    }
}
