//! The HSI method (Luo, Petrenko and von Bochmann, 1995), for a guarantee.
//!
//! Any two states share a word that tells them apart. The suite goes to each state, on by every
//! word of up to k + 1 inputs, and ends with each such word of the state reached. A system with at
//! most k more states than the hypothesis passes it only if the two are equivalent.

use std::collections::BTreeSet;

use super::Error;
use super::mealy::Mealy;
use super::teacher::Teacher;
use super::tree::{Input, Node, ROOT, Tree};
use super::trial::Trial;

/// The first node of a new run whose output the machine does not predict.
pub fn counterexample(
    machine: &Mealy,
    basis: &[Node],
    teacher: &mut Teacher,
    extra_states: usize,
) -> Result<Option<Node>, Error> {
    let identifiers = identifiers(machine, basis, teacher.tree());
    Trial::counterexample(machine, teacher, |trial| {
        for length in 0..=extra_states + 1 {
            for &node in basis {
                let mut middle: Vec<Input> = vec![0; length];
                loop {
                    let way = [trial.tree().word(ROOT, node), middle.clone()].concat();
                    for suffix in &identifiers[machine.after(&way)] {
                        trial.reset()?;
                        way.iter().chain(suffix).try_for_each(|&input| trial.step(input))?;
                    }
                    let last = machine.inputs as Input - 1;
                    let Some(digit) = middle.iter().rposition(|&input| input < last) else { break };
                    middle[digit] += 1;
                    middle[digit + 1..].fill(0);
                }
            }
        }
        Ok(())
    })
}

/// For each state, the words that tell it from the others, but for those that begin another.
fn identifiers(machine: &Mealy, basis: &[Node], tree: &Tree) -> Vec<Vec<Vec<Input>>> {
    let mut words = vec![BTreeSet::from([Vec::new()]); machine.states()];
    for (one, &node) in basis.iter().enumerate() {
        for (other, &twin) in basis[..one].iter().enumerate() {
            let end = tree.difference(node, twin).expect("the basis is pairwise apart");
            let word = tree.word(node, end);
            words[other].insert(word.clone());
            words[one].insert(word);
        }
    }
    let longest = |words: BTreeSet<Vec<Input>>| {
        let mut words: Vec<_> = words.into_iter().rev().collect();
        words.dedup_by(|word, longer| longer.starts_with(word));
        words
    };
    words.into_iter().map(longest).collect()
}
