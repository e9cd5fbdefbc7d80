//! `paths`: enumerates the executable paths to a final state that visit no state more than twice,
//! and chooses among them greedily.

mod moves;
mod tree;

use std::rc::Rc;

use self::tree::Tree;
use super::StopReason;
use super::generator::Method;
use super::search::{Case, Flow, Halt, Search};
use super::settings::{Kind, Setting};
use crate::error::invalid;
use crate::{Random, Targets};

pub(super) static METHOD: Method = Method {
    name: "paths",
    settings: &[
        Setting {
            name: "length",
            kind: Kind::Limit(1, 1_000_000_000),
            default: "none",
            help: "Tests of at most this many steps come first",
        },
        Setting {
            name: "weight",
            kind: Kind::Number(0.0, 1e9),
            default: "0.5",
            help: "Among longer tests, how many more targets one more step must cover",
        },
        Setting {
            name: "max-paths",
            kind: Kind::Count(1, 10_000_000),
            default: "100000",
            help: "Refuse a model with more paths, or with ten times as many beginnings of paths",
        },
    ],
    refuses: |criterion| {
        (criterion.has("sneak-paths") || criterion.has("faulty-pairs"))
            .then_some("a path has no dropped call")
    },
    run: |job, budget| Search::run(job, budget, search),
};

fn search(search: &mut Search) -> Flow<StopReason> {
    let mut random = Random::new(search.job.seed);
    let mut paths = Vec::new();
    // A path is never cut short, so `max-length` acts as `length` does.
    search.lift_cap();
    let enumerated = enumerate(search, &mut paths, &mut random);
    if let Err(Halt::Failed(_)) = enumerated {
        return enumerated.map(|()| StopReason::Exhausted);
    }
    search.score()?;
    random.shuffle(&mut paths);
    choose(search, paths);
    enumerated.map(|()| if search.is_full() { StopReason::Covered } else { StopReason::Exhausted })
}

fn choose(search: &mut Search, paths: Vec<Rc<Case>>) {
    let settings = search.job.generator;
    let length = settings.count("length").min(settings.count("max-length"));
    let (short, long): (Vec<_>, Vec<_>) =
        paths.into_iter().partition(|path| path.steps as u64 <= length);
    let mut covered = search.union(&search.best);
    for (mut paths, weight) in [(short, 0.0), (long, settings.number("weight"))] {
        loop {
            paths.retain(|path| covered.gain(path) > 0);
            let worth = paths
                .iter()
                .map(|path| (covered.gain(path) as f64 - weight * path.steps as f64, path));
            let best = worth.max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.steps.cmp(&a.1.steps)));
            let Some((_, best)) = best else { break };
            search.extend(best.clone(), covered.gain(best));
            covered.add(best);
        }
    }
}

fn enumerate(search: &mut Search, paths: &mut Vec<Rc<Case>>, random: &mut Random) -> Flow {
    let (subject, most) = (search.job.subject, search.job.generator.count("max-paths") as usize);
    crate::cover::check_flat(subject, "the generator `paths`")?;
    let tracker = Targets::new(subject, &"states+transitions".parse()?, &Default::default())?;
    let (mut tree, mut begun) = (Tree::new(subject, &tracker), 0);
    while let Some(is_path) = tree.advance(random) {
        begun += 1;
        if paths.len() > most || begun > 10 * most {
            return Err(Halt::Failed(invalid!(
                "the model has too many paths for `max-paths={most}`; raise it, or use the \
                 generator `auto`, which enumerates none"
            )));
        }
        search.budget.poll()?;
        if is_path {
            let test = tree.test(0);
            search.charge(test.len())?;
            paths.push(search.evaluate(test));
        }
    }
    Ok(())
}
