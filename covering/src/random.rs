//! A seeded stream that is the same on every platform.

use rand::distr::weighted::WeightedIndex;
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound as u32) as usize
    }

    pub fn by_weight(&mut self, weights: &[u32]) -> usize {
        let index = WeightedIndex::new(weights.iter().map(|&weight| u64::from(weight)));
        index.map_or(0, |index| self.0.sample(index))
    }
}
