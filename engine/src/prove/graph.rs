//! What an exploration found: configurations or regions, and the steps between them.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use hashbrown::HashTable;
use rustc_hash::FxHashMap;

use crate::program::{Patch, Program, START};
use crate::simulate::same;

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub to: u32,
    /// The explorer's own name for the step.
    pub label: u32,
    hits: Range<u32>,
}

/// Node 0 is the moment before a test's start, and its edges are the start.
#[derive(Clone, Debug, Default)]
pub(crate) struct Graph {
    pub out: Vec<Vec<Edge>>,
    hits: Vec<u32>,
    /// The targets that some edge hits.
    pub reached: FixedBitSet,
    /// The targets that a step hits before it faults, which no test can cover that way.
    pub hit_in_faults: FixedBitSet,
}

pub(crate) const ROOT: u32 = 0;

impl Graph {
    pub fn new(targets: usize) -> Self {
        let none = FixedBitSet::with_capacity(targets);
        Self { out: vec![Vec::new()], hits: Vec::new(), reached: none.clone(), hit_in_faults: none }
    }

    pub fn add_node(&mut self) -> u32 {
        self.out.push(Vec::new());
        self.out.len() as u32 - 1
    }

    /// Each target once, in rising order.
    #[inline]
    pub fn hits(&self, edge: &Edge) -> &[u32] {
        &self.hits[edge.hits.start as usize..edge.hits.end as usize]
    }

    /// Adds an edge unless one of the node's edges from `since` on does the same.
    #[inline]
    pub fn link(
        &mut self,
        from: u32,
        to: u32,
        label: impl FnOnce() -> u32,
        hits: &mut Vec<u32>,
        since: usize,
    ) {
        if hits.len() > 1 {
            hits.sort_unstable();
            hits.dedup();
        }
        let is_it = |edge: &Edge| edge.to == to && same(self.hits(edge), hits);
        if from == to && hits.is_empty() || self.out[from as usize][since..].iter().any(is_it) {
            return;
        }
        let start = self.hits.len() as u32;
        self.hits.extend_from_slice(hits);
        hits.iter().for_each(|&target| self.reached.insert(target as usize));
        let hits = start..self.hits.len() as u32;
        self.out[from as usize].push(Edge { to, label: label(), hits });
    }

    pub fn edges(&self) -> impl Iterator<Item = (u32, &Edge)> {
        (0..).zip(&self.out).flat_map(|(from, edges)| edges.iter().map(move |edge| (from, edge)))
    }

    /// For each target, the node and label of an edge that hits it as early as any.
    pub fn nearest_hits(&self, tree: &Tree) -> Vec<Option<(u32, u32)>> {
        let mut nearest = vec![None; self.reached.len()];
        for &from in &tree.order {
            for edge in &self.out[from as usize] {
                for &target in self.hits(edge) {
                    nearest[target as usize].get_or_insert((from, edge.label));
                }
            }
        }
        nearest
    }

    /// Shortest paths from the root.
    pub fn tree(&self) -> Tree {
        self.tree_avoiding(|_| false)
    }

    /// Paths from the root with the fewest edges that are `dear`, and then few others.
    pub fn tree_avoiding(&self, is_dear: impl Fn(&Edge) -> bool) -> Tree {
        let mut tree = Tree {
            order: vec![ROOT],
            parents: vec![None; self.out.len()],
            depths: vec![0; self.out.len()],
        };
        let (mut next, mut put_off) = (0, Vec::new());
        while let Some(&from) = tree.order.get(next) {
            for edge in &self.out[from as usize] {
                match is_dear(edge) {
                    true => put_off.extend(tree.lacks(edge.to).then_some((from, edge))),
                    false => tree.grow(from, edge),
                }
            }
            next += 1;
            if next == tree.order.len() {
                put_off.drain(..).for_each(|(from, edge)| tree.grow(from, edge));
            }
        }
        tree
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Tree {
    /// The nodes, the nearest first.
    pub order: Vec<u32>,
    parents: Vec<Option<(u32, u32)>>,
    depths: Vec<u32>,
}

impl Tree {
    #[inline]
    fn lacks(&self, node: u32) -> bool {
        node != ROOT && self.parents[node as usize].is_none()
    }

    #[inline]
    fn grow(&mut self, from: u32, edge: &Edge) {
        if self.lacks(edge.to) {
            self.parents[edge.to as usize] = Some((from, edge.label));
            self.depths[edge.to as usize] = self.depths[from as usize] + 1;
            self.order.push(edge.to);
        }
    }

    /// How many edges lead to a node, the start's included.
    pub fn depth(&self, node: u32) -> usize {
        self.depths[node as usize] as usize
    }

    /// The label of each edge from the root to a node, the start's included.
    pub fn labels_to(&self, node: u32) -> Vec<u32> {
        let up = std::iter::successors(self.parents[node as usize], |&(from, _)| {
            self.parents[from as usize]
        });
        let mut labels: Vec<u32> = up.map(|(_, label)| label).collect();
        labels.reverse();
        labels
    }
}

/// Numbers configurations of one width, from 0.
#[derive(Clone, Debug, Default)]
pub(crate) struct Interner {
    width: usize,
    words: Vec<i64>,
    /// Each number with its hash, so that growing reads no configuration.
    table: HashTable<(u32, u32)>,
}

/// Most words are small, so four share a multiplication. A general hasher takes one for each.
#[inline]
fn hash(config: &[i64]) -> u32 {
    let mix = |hash: u64| (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let pack = |words: &[i64]| words.iter().fold(0, |all: u64, &w| all.rotate_left(16) ^ w as u64);
    let (fours, rest) = config.as_chunks::<4>();
    let hash = fours.iter().fold(pack(rest), |hash, words| mix(hash) ^ pack(words));
    (mix(mix(hash)) >> 32) as u32
}

/// The table reads both ends of a hash.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) * 0x1_0000_0001
}

impl Interner {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.table.len()
    }

    #[inline]
    pub fn get(&self, index: u32) -> &[i64] {
        &self.words[index as usize * self.width..][..self.width]
    }

    #[inline]
    pub fn find(&self, config: &[i64]) -> Option<u32> {
        self.find_hashed(config, hash(config))
    }

    #[inline]
    fn find_hashed(&self, config: &[i64], hash: u32) -> Option<u32> {
        let is_it = |&(index, own): &(u32, u32)| own == hash && same(self.get(index), config);
        self.table.find(spread(hash), is_it).map(|&(index, _)| index)
    }

    /// The configuration's number, and whether it is new.
    #[inline]
    pub fn intern(&mut self, config: &[i64]) -> (u32, bool) {
        let (hash, next) = (hash(config), self.table.len() as u32);
        if let Some(index) = self.find_hashed(config, hash) {
            return (index, false);
        }
        self.table.insert_unique(spread(hash), (next, hash), |&(_, hash)| spread(hash));
        self.words.extend_from_slice(config);
        (next, true)
    }

    pub fn clear(&mut self) {
        self.words.clear();
        // Clearing costs the table's capacity, which one large search must not impose on the rest.
        if self.table.capacity() > 8192 {
            self.table = HashTable::new()
        } else {
            self.table.clear()
        }
    }
}

/// Where in a graph each cell is consulted, so that a mutant is explored only from there.
#[derive(Clone, Debug, Default)]
pub(super) struct Consults {
    /// By machine and state. An input's own cell is consulted wherever its state is active.
    active: FxHashMap<(usize, usize), Vec<u32>>,
    /// By cell: the nodes and inputs whose steps reach it through calls and settling.
    nested: FxHashMap<usize, Vec<(u32, Option<usize>)>>,
}

impl Consults {
    pub fn note_node(&mut self, program: &Program, node: u32, range: impl Fn(usize) -> (i64, i64)) {
        for (index, machine) in
            program.machines.iter().enumerate().filter(|m| !m.1.states.is_empty())
        {
            let (first, last) = range(machine.slot);
            for state in first.max(0)..=last.min(machine.states.len() as i64) {
                self.active.entry((index, state as usize)).or_default().push(node);
            }
        }
    }

    /// `cells` are all that one step consulted, in order.
    pub fn note_step(&mut self, node: u32, input: Option<usize>, cells: &[usize]) {
        for &cell in cells.iter().skip(usize::from(input.is_some())) {
            let steps = self.nested.entry(cell).or_default();
            if steps.last() != Some(&(node, input)) {
                steps.push((node, input));
            }
        }
    }

    /// The steps in which a mutant may first depart from the original. `None` is the start.
    pub fn of<'a>(
        &'a self,
        program: &'a Program,
        patch: &'a Patch,
    ) -> impl Iterator<Item = (u32, Option<usize>)> + 'a {
        patch.changed_cells().flat_map(move |cell| {
            let place = program.place(cell).filter(|place| place.input.is_some());
            let direct = place.into_iter().flat_map(|place| {
                let nodes = self.active.get(&(place.machine, place.state)).into_iter().flatten();
                nodes.map(move |&node| (node, place.input))
            });
            let nested = self.nested.get(&cell).into_iter().flatten().copied();
            (cell == START).then_some((ROOT, None)).into_iter().chain(direct).chain(nested)
        })
    }
}
