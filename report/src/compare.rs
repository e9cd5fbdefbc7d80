//! Criteria or configs against each other: on one model, and across models.

use std::collections::BTreeMap;

use crate::stats::{Ranking, Sample, holm, mann_whitney, wilcoxon};
use crate::study::{Cell, Key, Measure, Study};

/// Past either of these, a factor's values are compared with its first and not with each other.
const MOST_PAIRS: u64 = 500_000;
const MOST_PAIRED_ROWS: u64 = 500_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    Criterion,
    Config,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    All,
    Baseline(u32),
    /// There are too many pairs.
    First,
}

impl Factor {
    pub const BOTH: [Self; 2] = [Self::Criterion, Self::Config];

    pub fn name(self) -> &'static str {
        ["criterion", "config"][self as usize]
    }

    pub fn plural(self) -> &'static str {
        ["criteria", "configs"][self as usize]
    }

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    pub fn of(self, key: Key) -> u32 {
        [key.criterion, key.config][self as usize]
    }

    pub fn count(self, study: &Study) -> usize {
        [study.criteria.len(), study.configs.len()][self as usize]
    }

    pub fn label(self, study: &Study, value: u32) -> &str {
        match self {
            Self::Criterion => &study.criteria[value as usize],
            Self::Config => &study.configs[value as usize].label,
        }
    }

    /// The cells with suites, so ordered that [`Factor::same_family`] and
    /// [`Factor::same_contest`] hold for neighbours.
    pub fn arrange(self, study: &Study) -> Vec<&Cell> {
        let mut cells: Vec<&Cell> = study.cells.iter().filter(|cell| cell.n > 0).collect();
        cells.sort_by_key(|&&Cell { key, .. }| {
            (key.scoring, self.other().of(key), key.model, self.of(key))
        });
        cells
    }

    /// Whether two cells differ in nothing but this factor and the model.
    pub fn same_contest(self, a: &Cell, b: &Cell) -> bool {
        a.key.scoring == b.key.scoring && self.other().of(a.key) == self.other().of(b.key)
    }

    pub fn same_family(self, a: &Cell, b: &Cell) -> bool {
        self.same_contest(a, b) && a.key.model == b.key.model
    }

    pub fn pairing(self, study: &Study) -> Pairing {
        let baseline = study.manifest.baseline.as_deref().filter(|_| self == Self::Config);
        if let Some(at) = study.configs.values().position(|c| Some(&*c.label) == baseline) {
            return Pairing::Baseline(at as u32);
        }
        let (mut pairs, mut rows) = (0, 0);
        for family in self.arrange(study).chunk_by(|a, b| self.same_family(a, b)) {
            let others = family.len() as u64 - 1;
            pairs += others * (others + 1) / 2;
            rows += others * family.iter().map(|cell| u64::from(cell.n)).sum::<u64>();
        }
        if pairs > MOST_PAIRS || rows > MOST_PAIRED_ROWS { Pairing::First } else { Pairing::All }
    }
}

impl Pairing {
    /// Positions among these values.
    fn pairs(self, values: &[u32]) -> Vec<(usize, usize)> {
        let positions = 0..values.len();
        let reference = match self {
            Self::All => {
                return positions
                    .flat_map(|a| (a + 1..values.len()).map(move |b| (a, b)))
                    .collect();
            }
            Self::Baseline(baseline) => values.iter().position(|&value| value == baseline),
            Self::First => Some(0),
        };
        positions.filter_map(|a| reference.filter(|&b| a != b).map(|b| (a, b))).collect()
    }
}

/// Two values of a factor, compared on one measure.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub values: [u32; 2],
    pub n: [usize; 2],
    pub means: [f64; 2],
    pub a12: f64,
    pub p: Option<f64>,
    pub p_holm: Option<f64>,
    /// Across models: on how many each side has the greater mean.
    pub greater: [usize; 2],
}

impl Comparison {
    fn new(values: [u32; 2], [a, b]: [&Sample; 2]) -> Option<Self> {
        let (test, n, means) = (mann_whitney(a, b)?, [a.len(), b.len()], [a.mean()?, b.mean()?]);
        Some(Self {
            values,
            n,
            means,
            a12: test.a12,
            p: Some(test.p),
            p_holm: None,
            greater: [0; 2],
        })
    }

    /// The comparison of `a` with `b`, whichever way round it is listed.
    pub fn find(among: &[Self], a: u32, b: u32) -> Option<Self> {
        let mut found =
            *among.iter().find(|pair| pair.values == [a, b] || pair.values == [b, a])?;
        if found.values[0] != a {
            found.values.reverse();
            found.n.reverse();
            found.means.reverse();
            found.greater.reverse();
            found.a12 = 1.0 - found.a12;
        }
        Some(found)
    }
}

fn corrected(mut family: Vec<Comparison>) -> Vec<Comparison> {
    let corrected = holm(&family.iter().map(|pair| pair.p).collect::<Vec<_>>());
    family.iter_mut().zip(corrected).for_each(|(pair, p)| pair.p_holm = p);
    family
}

/// What to compare.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub study: &'a Study,
    pub factor: Factor,
    pub pairing: Pairing,
    pub measure: Measure,
}

/// The values of a factor across models.
pub struct Contest {
    /// Those that have the measure on some model.
    pub values: Vec<u32>,
    pub pairs: Vec<Comparison>,
    /// On the models that have every value. Rank 1 is the best.
    pub ranking: Option<Ranking>,
}

impl Question<'_> {
    /// Compares the repetitions of cells that differ only in the factor.
    pub fn within(self, family: &[&Cell]) -> Vec<Comparison> {
        if family.len() < 2 {
            return Vec::new();
        }
        let values: Vec<u32> = family.iter().map(|cell| self.factor.of(cell.key)).collect();
        let samples: Vec<_> = family.iter().map(|c| self.study.sample(c, self.measure)).collect();
        let compare = |(a, b): (usize, usize)| {
            let pair = Comparison::new([values[a], values[b]], [&samples[a], &samples[b]])?;
            // Copies of one suite are one observation, however many there are.
            let varies = family[a].distinct_suites > 1 || family[b].distinct_suites > 1;
            Some(Comparison { p: pair.p.filter(|_| varies), ..pair })
        };
        corrected(self.pairing.pairs(&values).into_iter().filter_map(compare).collect())
    }

    /// Compares the means of cells that differ only in the factor and the model.
    pub fn across(self, cells: &[&Cell]) -> Contest {
        let means = Means::new(self.study, self.factor, cells, self.measure);
        let compare = |(a, b): (usize, usize)| {
            let units = means.of_units(&[a, b]);
            let [first, second] = [0, 1].map(|side| units.iter().map(|unit| unit[side]).collect());
            let pair = Comparison::new([means.values[a], means.values[b]], [&first, &second])?;
            let differences: Vec<f64> = units.iter().map(|unit| unit[0] - unit[1]).collect();
            let count = |sign: f64| differences.iter().filter(|&&d| sign * d > 0.0).count();
            Some(Comparison { p: wilcoxon(&differences), greater: [1.0, -1.0].map(count), ..pair })
        };
        let pairs = self.pairing.pairs(&means.values).into_iter().filter_map(compare).collect();
        let mut blocks = means.of_units(&(0..means.values.len()).collect::<Vec<_>>());
        if self.measure.is_share() {
            blocks.iter_mut().flatten().for_each(|mean| *mean = -*mean);
        }
        Contest { pairs: corrected(pairs), ranking: Ranking::new(&blocks), values: means.values }
    }
}

/// Each model's mean for each value of a factor.
pub struct Means {
    /// Rising.
    pub values: Vec<u32>,
    /// By unit and model: positions in `values`, rising, and the mean at each.
    models: BTreeMap<(u32, u32), Vec<(usize, f64)>>,
}

impl Means {
    pub fn new(study: &Study, factor: Factor, cells: &[&Cell], measure: Measure) -> Self {
        Self::by(study, cells, measure, |key| factor.of(key))
    }

    /// For whatever `value` makes of a cell's key.
    pub fn by(
        study: &Study,
        cells: &[&Cell],
        measure: Measure,
        value: impl Fn(Key) -> u32,
    ) -> Self {
        let means = cells.iter().filter_map(|cell| Some((cell.key, study.mean(cell, measure)?)));
        let means: Vec<(Key, f64)> = means.collect();
        let mut values: Vec<u32> = means.iter().map(|&(key, _)| value(key)).collect();
        values.sort_unstable();
        values.dedup();
        let mut models = BTreeMap::<_, Vec<_>>::new();
        for (key, mean) in means {
            let own = models.entry((study.models[key.model as usize].unit, key.model)).or_default();
            own.push((values.partition_point(|&other| other < value(key)), mean));
        }
        models.values_mut().for_each(|own| own.sort_unstable_by_key(|&(at, _)| at));
        Self { values, models }
    }

    /// For each model or group, its mean at each of these positions. A model that lacks one of them
    /// is left out, so that like is compared with like.
    pub fn of_units(&self, positions: &[usize]) -> Vec<Vec<f64>> {
        let whole = self.models.iter().filter_map(|(&(unit, _), own)| {
            let find = |at| own.binary_search_by_key(at, |&(at, _)| at).ok();
            let means = positions.iter().map(|at| Some(own[find(at)?].1));
            Some((unit, means.collect::<Option<Vec<f64>>>()?))
        });
        let whole: Vec<(u32, Vec<f64>)> = whole.collect();
        let average = |members: &[(u32, Vec<f64>)]| {
            let sum = |at: usize| members.iter().map(|member| member.1[at]).sum::<f64>();
            (0..positions.len()).map(|at| sum(at) / members.len() as f64).collect()
        };
        whole.chunk_by(|a, b| a.0 == b.0).map(average).collect()
    }
}
