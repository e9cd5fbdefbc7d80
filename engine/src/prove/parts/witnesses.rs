//! Turns what a view can hit into real tests.

use super::compass::Compass;
use super::{Helm, View};
use crate::prove::Explorer;
use crate::prove::graph::Edge;
use crate::{Budget, Result};

/// How many of a target's plans are tried before it is pursued.
const PLANS: u8 = 3;
/// The work of all pursuits in one view.
const PURSUITS: u64 = 6_000_000;

impl View {
    /// Adds to a space that has been started a way to each target for which it finds one.
    pub(in crate::prove) fn find_witnesses(
        &self,
        real: &mut Explorer,
        helm: &mut Helm,
        budget: &Budget,
    ) -> Result<()> {
        self.follow_plans(real, helm, budget)?;
        // A pursuit steers by distances, which a mere sample of the view does not give.
        if self.reach.space.is_sample() {
            return Ok(());
        }
        let (space, limit, mut compass) = (&self.reach.space, helm.work() + PURSUITS, None);
        for target in self.own.intersection(&space.graph.reached) {
            if !real.space.graph.reached[target] && helm.work() < limit {
                budget.poll()?;
                let compass = compass.get_or_insert_with(|| Compass::new(space, usize::MAX));
                let test = helm.pursue(self, compass, target as u32);
                test.inspect(|test| real.follow(test));
            }
        }
        Ok(())
    }

    /// Tries the plans with the fewest messages.
    fn follow_plans(&self, real: &mut Explorer, helm: &mut Helm, budget: &Budget) -> Result<()> {
        let (space, parts) = (&self.reach.space, helm.parts);
        let is_message =
            |edge: &Edge| parts.is_message(space.steps.step(edge.label as usize).input);
        let (tree, mut attempts) = (space.graph.tree_avoiding(is_message), vec![0; self.own.len()]);
        let out = |&from: &u32| space.graph.out[from as usize].iter().map(move |edge| (from, edge));

        for (from, edge) in tree.order[1..].iter().flat_map(out) {
            for &target in space.graph.hits(edge).iter().filter(|&&t| self.own.contains(t as usize))
            {
                if real.space.graph.reached[target as usize] || attempts[target as usize] == PLANS {
                    continue;
                }
                budget.poll()?;
                attempts[target as usize] += 1;
                let plan = space.test_through(&tree, (from, edge.label));
                let plan = Vec::from_iter(plan.steps());
                let test = helm.carry_out(self.unit, &parts.started, &plan, Some(target));
                test.inspect(|test| real.follow(test));
            }
        }
        Ok(())
    }
}
