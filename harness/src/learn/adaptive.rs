//! Adaptive distinguishing sequences, read off the observation tree.

use super::tree::{Input, Node, Tree};

/// What telling two states apart is worth a step later, in 1024ths.
const DISCOUNT: u64 = 900;
/// How far the choice of an input looks ahead.
const HORIZON: usize = 24;

/// A node, under its input and output as one number to sort by.
#[derive(Clone, Copy)]
struct Move {
    label: u64,
    node: Node,
}

impl Move {
    fn input(self) -> Input {
        (self.label >> 32) as Input
    }
}

/// The input that begins the best adaptive sequence for telling these nodes apart.
pub fn best_input(tree: &Tree, nodes: &[Node]) -> Option<Input> {
    let group: Vec<Move> = nodes.iter().map(|&node| Move { label: 0, node }).collect();
    Some(best(tree, &group, &mut [const { Vec::new() }; HORIZON])?.0)
}

/// The input, and the worth of the pairs that its sequence separates. `room` has a list to work in
/// for each step of the lookahead.
fn best(tree: &Tree, group: &[Move], room: &mut [Vec<Move>]) -> Option<(Input, u64)> {
    let (moves, room) = room.split_first_mut().filter(|_| group.len() > 1)?;
    moves.clear();
    for &(input, node) in group.iter().flat_map(|member| tree.children(member.node)) {
        moves.push(Move { label: u64::from(input) << 32 | u64::from(tree.output(node)), node });
    }
    moves.sort_unstable_by_key(|each| each.label);
    let inputs = moves.chunk_by(|a, b| a.input() == b.input()).filter(|all| all.len() > 1);
    let scores = inputs.map(|all| {
        let score = all.chunk_by(|a, b| a.label == b.label).map(|alike| {
            let now = (alike.len() * (all.len() - alike.len())) as u64;
            let later = best(tree, alike, room).map_or(0, |best| best.1);
            (now << 16) + later * DISCOUNT / 1024
        });
        (all[0].input(), score.sum())
    });
    scores.filter(|&(_, score)| score > 0).max_by_key(|&(_, score)| score)
}
