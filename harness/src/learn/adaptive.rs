//! Adaptive distinguishing sequences, read off the observation tree.
//!
//! The best sequence for a group of nodes depends only on what lies below them, and a run changes
//! that for few groups. So the choice for each group is kept until then.

use rustc_hash::FxHashMap;

use super::tree::{Input, Node, ROOT, Tree};

/// What telling two states apart is worth a step later, in 1024ths.
const DISCOUNT: u64 = 900;
/// How far the choice of an input looks ahead.
const HORIZON: usize = 24;
/// The choice for a smaller group is as quick to make again.
const KEPT: usize = 4;

/// An input, and the worth of the pairs that the sequence from it separates.
type Choice = Option<(Input, u64)>;

#[derive(Default)]
pub struct Chooser {
    /// For each node, the newest at or below it.
    newest: Vec<Node>,
    /// For each step of the lookahead.
    levels: [Level; HORIZON],
}

#[derive(Default)]
struct Level {
    /// By group: its choice, and the newest node below it at that time.
    choices: FxHashMap<Box<[Node]>, (Choice, Node)>,
    /// The children of the current group, each under its input and output as one number.
    moves: Vec<(u64, Node)>,
    alike: Vec<Node>,
}

impl Chooser {
    /// The input that begins the best adaptive sequence for telling these nodes apart.
    pub fn best_input(&mut self, tree: &Tree, nodes: &[Node]) -> Option<Input> {
        let known = self.newest.len();
        self.newest.resize(tree.len(), ROOT);
        for new in (known as Node..tree.len() as Node).rev() {
            let mut node = new;
            while self.newest[node as usize] < new {
                self.newest[node as usize] = new;
                node = tree.parent(node);
            }
        }
        Some(choose(tree, &self.newest, nodes, &mut self.levels)?.0)
    }
}

fn choose(tree: &Tree, newest: &[Node], group: &[Node], levels: &mut [Level]) -> Choice {
    let (Level { choices, moves, alike }, deeper) =
        levels.split_first_mut().filter(|_| group.len() > 1)?;
    let age = group.iter().map(|&node| newest[node as usize]).max().filter(|_| group.len() >= KEPT);
    if let Some(&(choice, then)) = age.and_then(|_| choices.get(group))
        && age == Some(then)
    {
        return choice;
    }
    moves.clear();
    for &(input, child) in group.iter().flat_map(|&node| tree.children(node)) {
        moves.push((u64::from(input) << 32 | u64::from(tree.output(child)), child));
    }
    // Stable, so that a group comes in the same order each time.
    moves.sort_by_key(|&(label, _)| label);
    let inputs = moves.chunk_by(|a, b| a.0 >> 32 == b.0 >> 32).filter(|all| all.len() > 1);
    let scores = inputs.map(|all| {
        let score = all.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let now = (same.len() * (all.len() - same.len())) as u64;
            alike.clear();
            alike.extend(same.iter().map(|&(_, node)| node));
            let later = choose(tree, newest, alike, deeper).map_or(0, |best| best.1);
            (now << 16) + later * DISCOUNT / 1024
        });
        ((all[0].0 >> 32) as Input, score.sum())
    });
    let choice = scores.filter(|&(_, score)| score > 0).max_by_key(|&(_, score)| score);
    choices.extend(age.map(|age| (group.into(), (choice, age))));
    choice
}

#[cfg(test)]
mod tests {
    use statemill_engine::Random;

    use super::*;

    #[test]
    fn kept_choices_are_those_of_a_fresh_chooser() {
        let (mut tree, mut chooser, mut random) =
            (Tree::default(), Chooser::default(), Random::new(1));
        let mut chosen = rustc_hash::FxHashSet::default();
        for _ in 0..2000 {
            let (node, input) = (random.below(tree.len()) as Node, random.below(3) as Input);
            if tree.child(node, input).is_none() {
                tree.add(node, input, random.below(2) as u32);
            }
            let group = Vec::from_iter((0..tree.len() as Node).skip(10 * random.below(9)).take(20));
            let input = chooser.best_input(&tree, &group);
            assert_eq!(input, Chooser::default().best_input(&tree, &group));
            chosen.insert(input);
        }
        assert_eq!(chosen.len(), 4);
    }
}
