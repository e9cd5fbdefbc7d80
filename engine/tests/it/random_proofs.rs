//! The prover against exhaustive search on random models: no false proof, and every witness works.

use rayon::prelude::*;
use statemill_engine::prove::{self, Evidence, Judge, Verdict};
use statemill_engine::{
    Budget, Feasibility, MutantSet, Mutants, Oracle, Random, Subject, Suite, score,
};

use crate::support::random_model::{self, Data};
use crate::support::{exhaustive, random_test, reference, subject, targets};

/// Changes nothing for the other components, but no enumeration of configurations can then end,
/// so that every proof must come from regions and symbolic steps.
const NOISE: &str = "component Noise { var v: int = 0  op noise(n: int)  initial s
    s -> s on noise [v == 0] / v = n }";

/// Counts of proofs, witnesses and open questions.
pub type Tally = [usize; 3];

/// Checks the models of some seeds on all cores. `STATEMILL_SEEDS` multiplies their number.
pub fn tally(seeds: u64, data: Data, check: impl Fn(u64, &str, Subject) -> Tally + Sync) -> Tally {
    let times = std::env::var("STATEMILL_SEEDS").map_or(1, |times| times.parse().unwrap());
    let models = (0..seeds * times).into_par_iter().flat_map_iter(|seed| {
        random_model::subjects(seed..seed + 1, data)
            .map(move |(text, subject)| (seed, text, subject))
    });
    let tallies = models.map(|(seed, text, subject)| check(seed, &text, subject));
    tallies.reduce(|| [0; 3], |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]])
}

pub fn check_targets(seed: u64, text: &str, subject: Subject) -> Tally {
    let criteria =
        ["transitions", "transition-pairs", "k8", "states", "transition-pairs", "mapping-pairs"];
    let criterion = criteria[seed as usize % 6];
    let (targets, budget) = (targets(&subject, criterion), Budget::unlimited());
    let proofs = prove::targets(&subject, &targets, &budget).unwrap();
    let feasible = exhaustive::feasible_routes(&subject, criterion);
    let mut evidence = Evidence::new(&subject, &targets, &Default::default(), &budget).unwrap();
    for target in (0..targets.len()).filter(|&t| !targets.name(&subject, t).starts_with("Noise")) {
        let expected =
            targets.routes(&subject, target).iter().any(|route| feasible.contains(route));
        let wrong = if expected { Feasibility::Infeasible } else { Feasibility::Feasible };
        assert_ne!(proofs.status(target), wrong, "{}\n{text}", targets.name(&subject, target));
        if proofs.status(target) == Feasibility::Feasible {
            let witness = Suite::new(Vec::from_iter(evidence.witness(target).unwrap()));
            assert!(
                targets.measure(&subject, &witness, &budget).unwrap().covered[target],
                "{text}"
            );
        }
    }
    [proofs.infeasible.len(), proofs.feasible(), proofs.unknown.len()]
}

fn sample(subject: &Subject, size: usize, seed: u64) -> Mutants {
    let set = MutantSet { sample: Some(size), ..MutantSet::parse("all").unwrap() };
    Mutants::new(subject, &set, seed).unwrap()
}

pub fn check_mutants(seed: u64, text: &str, subject: Subject) -> Tally {
    let (mutants, budget) = (sample(&subject, 6, seed), Budget::unlimited());
    let oracle = Oracle::ALL[seed as usize % 3];
    let mut judge = Judge::new(&subject, &mutants, oracle, &budget);
    let mut tally = [0; 3];
    for mutant in 0..mutants.len() {
        let (model, about) = (mutants.model(&subject, mutant), mutants.describe(&subject, mutant));
        if about.site.starts_with("Noise") {
            continue;
        }
        match judge.verdict(mutant).unwrap() {
            Verdict::Equivalent => {
                let killable = exhaustive::is_killable(&subject, &model, oracle);
                assert_ne!(killable, Some(true), "{oracle} {about:?}\n{text}");
                tally[0] += usize::from(killable.is_some());
            }
            Verdict::Killable(test) => {
                assert!(
                    reference::kills(&subject, &model, &test, oracle),
                    "{oracle} {about:?}\n{text}"
                );
                tally[1] += 1;
            }
            Verdict::Unknown => tally[2] += 1,
        }
    }
    tally
}

fn with_noise(check: fn(u64, &str, Subject) -> Tally) -> impl Fn(u64, &str, Subject) -> Tally {
    move |seed, text, _| {
        let noisy = subject(&format!("{text}{NOISE}"));
        if noisy.check_start().is_ok() { check(seed, text, noisy) } else { [0; 3] }
    }
}

#[test]
fn targets_of_finite_models_are_decided_as_by_exhaustive_search() {
    let [infeasible, feasible, unknown] = tally(3000, Data::Bounded, check_targets);
    assert!(
        infeasible > 5000 && feasible > 4000 && unknown == 0,
        "{infeasible} {feasible} {unknown}"
    );
}

#[test]
fn mutants_of_finite_models_are_decided_as_by_exhaustive_search() {
    let [equivalent, killable, unknown] = tally(2000, Data::Bounded, check_mutants);
    assert!(
        equivalent > 2000 && killable > 2000 && unknown == 0,
        "{equivalent} {killable} {unknown}"
    );
}

#[test]
fn symbolic_proofs_about_targets_agree_with_exhaustive_search() {
    let [infeasible, _, unknown] = tally(400, Data::Bounded, with_noise(check_targets));
    assert!(infeasible > 100 * unknown.max(10), "{infeasible} {unknown}");
}

#[test]
fn symbolic_proofs_about_mutants_agree_with_exhaustive_search() {
    let [equivalent, _, unknown] = tally(400, Data::Bounded, with_noise(check_mutants));
    assert!(equivalent > 50 * unknown.max(10), "{equivalent} {unknown}");
}

#[test]
fn random_tests_never_refute_a_proof_about_an_unbounded_model() {
    let [proved, ..] = tally(150, Data::Unbounded, |seed, text, subject| {
        let (mut random, budget) = (Random::new(seed), Budget::unlimited());
        let suite =
            Suite::new((0..300).map(|at| random_test(&subject, at / 4, &mut random)).collect());
        let targets = targets(&subject, "transitions");
        let covered = targets.measure(&subject, &suite, &budget).unwrap().covered;
        let infeasible = prove::targets(&subject, &targets, &budget).unwrap().infeasible;
        assert!(infeasible.iter().all(|&target| !covered[target as usize]), "{text}");
        let mutants = sample(&subject, 4, seed);
        let killed =
            score(&subject, &mutants, &suite, Oracle::Step, false, &budget).unwrap().killed;
        let proofs =
            prove::mutants(&subject, &mutants, 0..mutants.len(), Oracle::Step, &budget).unwrap();
        assert!(proofs.equivalent.iter().all(|&mutant| !killed[mutant as usize]), "{text}");
        [infeasible.len() + proofs.equivalent.len(), 0, 0]
    });
    assert!(proved > 500, "{proved}");
}

fn formula(random: &mut Random, depth: usize) -> String {
    const LEAVES: [&str; 12] = [
        "a",
        "a",
        "a",
        "b",
        "b",
        "b",
        "2",
        "3",
        "-7",
        "60",
        "4611686018427387904",
        "9223372036854775807",
    ];
    if depth == 0 || random.chance(0.2) {
        return (*random.pick(&LEAVES)).to_owned();
    }
    let op = random.pick(&["+", "-", "*", "/", "%"]);
    format!("({} {op} {})", formula(random, depth - 1), formula(random, depth - 1))
}

/// Each guard is solved symbolically, since its arguments have too many values to try them all.
#[test]
fn the_solver_agrees_with_trying_every_argument() {
    const RANGES: [&str; 4] = [
        "-12..12",
        "0..20",
        "9223372036854775790..9223372036854775807",
        "-9223372036854775807-1..-9223372036854775790",
    ];
    let check = |seed| {
        let mut random = Random::new(seed);
        let (a, b) = (random.pick(&RANGES), random.pick(&RANGES));
        let mut text =
            format!("component C {{ op go(a: int in {a}, b: int in {b})  initial s  state t\n");
        for _ in 0..3 {
            let op = random.pick(&["==", "==", "<", ">=", "!="]);
            text += &format!(
                "s -> t on go [{} {op} {}]\n",
                formula(&mut random, 2),
                formula(&mut random, 2)
            );
        }
        text += "}";
        check_targets(0, &text, subject(&text))
    };
    let tallies: Vec<Tally> = (0..600).into_par_iter().map(check).collect();
    let total = |at: usize| tallies.iter().map(|tally| tally[at]).sum::<usize>();
    assert!(total(0) > 500 && total(1) > 500 && total(2) == 0, "{:?}", [0, 1, 2].map(total));
}
