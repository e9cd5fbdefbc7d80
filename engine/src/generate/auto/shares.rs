//! A lower bound for a program that is divided into parts.
//!
//! A step is an input of just one unit, so the units' shares of a suite add up. A message may come
//! with a step that is paid for elsewhere: it moves a unit, and covers its targets, for nothing.

use fixedbitset::FixedBitSet;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::postman::Relaxation;
use super::terrain::Terrain;
use crate::program::Role;
use crate::prove::{Graph, Parts, ROOT, View};
use crate::{Budget, Random, Result};

pub(super) fn lower_bound(
    parts: &Parts,
    wanted: &FixedBitSet,
    reset_cost: u64,
    budget: &Budget,
) -> Result<u64> {
    let (mut owned, mut shared) = (FixedBitSet::new(), FixedBitSet::new());
    for view in &parts.views {
        shared.grow(view.own.len());
        shared.extend(view.own.intersection(&owned));
        owned.union_with(&view.own);
    }
    let mut bound = 0;
    for views in parts.views.chunk_by(|a, b| a.unit == b.unit) {
        // The units share their tests, so only one pays for the resets.
        let (reset_cost, mut share) = (if bound == 0 { reset_cost } else { 0 }, 0);
        for view in views.iter().filter(|view| view.reach.space.is_complete()) {
            let mut duties = FixedBitSet::with_capacity(view.reach.space.graph.reached.len());
            duties.extend(wanted.intersection(&view.own).filter(|&target| !shared[target]));
            let graph = without_data(parts, view, &mut duties);
            if !duties.is_clear() {
                let terrain = Terrain::new(&graph, &duties, reset_cost);
                let relaxation = Relaxation::new(&terrain, &mut Random::new(0), budget)?;
                share = share.max(relaxation.circulation.cost);
            }
        }
        bound += share;
    }
    Ok(bound.max(reset_cost + 1))
}

/// A view's graph, with one node for those that differ only in variables or by a message. What a
/// message can hit is no duty.
fn without_data(parts: &Parts, view: &View, duties: &mut FixedBitSet) -> Graph {
    let (space, slots) = (&view.reach.space, &view.program.slots);
    let mut same = UnionFind::<u32>::new(space.graph.out.len());
    let (mut firsts, mut key) = (FxHashMap::default(), Vec::new());
    for node in 1..space.graph.out.len() as u32 {
        let values = space.config(node).into_iter().zip(slots);
        key.clear();
        key.extend(values.filter(|(_, s)| !matches!(s.role, Role::Variable(..))).map(|v| v.0));
        match firsts.get(&key) {
            Some(&first) => _ = same.union(first, node),
            None => _ = firsts.insert(key.clone(), node),
        }
    }
    let is_message =
        |from, label| from != ROOT && parts.is_message(space.steps.step(label as usize).input);
    for (from, edge) in space.graph.edges().filter(|(from, edge)| is_message(*from, edge.label)) {
        same.union(from, edge.to);
        space.graph.hits(edge).iter().for_each(|&target| duties.remove(target as usize));
    }
    let mut graph = Graph::new(duties.len());
    let mut numbers = vec![None; space.graph.out.len()];
    numbers[ROOT as usize] = Some(ROOT);
    let nodes = same.into_labeling().into_iter();
    let nodes: Vec<u32> = nodes
        .map(|class| *numbers[class as usize].get_or_insert_with(|| graph.add_node()))
        .collect();
    let mut edges = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default();
    for (from, edge) in space.graph.edges() {
        let hits = space.graph.hits(edge).iter().copied().filter(|&target| duties[target as usize]);
        let hits: smallvec::SmallVec<[u32; 4]> = hits.collect();
        edges.insert((nodes[from as usize], nodes[edge.to as usize], hits));
    }
    for (from, to, hits) in edges {
        let known = graph.out[from as usize].len();
        graph.link(from, to, || 0, &mut hits.into_vec(), known);
    }
    graph
}
