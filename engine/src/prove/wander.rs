//! Finds witnesses by random walks. Each goes on from a known test, since rare targets lie near each other.

use fixedbitset::FixedBitSet;

use super::space::Explorer;
use super::walks::Walker;
use crate::{Budget, Result, Test};

/// The work without a find that ends the walks: at the least, and more for each find before.
const PATIENCE: (u64, u64) = (20_000, 200);

/// Adds what it finds to the explorer's space, and returns the work done.
pub(super) fn after(
    mut open: FixedBitSet,
    mut walker: Walker,
    explorer: &mut Explorer,
    budget: &Budget,
) -> Result<u64> {
    if open.is_clear() || walker.inputs.is_empty() || walker.simulator.start(&mut ()).is_err() {
        return Ok(0);
    }
    let (started, tree) = (walker.simulator.config().to_vec(), explorer.space.graph.tree());
    let (mut found, mut last_find, wanted) = (Vec::<Test>::new(), 0, open.count_ones(..));
    while found.len() < wanted
        && walker.work - last_find < PATIENCE.0 + PATIENCE.1 * found.len() as u64
    {
        budget.poll()?;
        let mut test = match found.get(walker.random.below(found.len() + 8)) {
            Some(witness) => witness.clone(),
            None => explorer.space.test_to(&tree, *walker.random.pick(&tree.order)),
        };
        walker.work += test.len() as u64;
        walker.simulator.run(&test, &mut ()).expect("a path of the space is a real test");
        for target in walker.roam(&mut test) {
            if open[target as usize]
                && let Some(witness) = walker.witness(&started, &test, target)
            {
                explorer.follow(&witness);
                open.remove(target as usize);
                found.push(witness);
                last_find = walker.work;
            }
        }
    }
    Ok(walker.work)
}
