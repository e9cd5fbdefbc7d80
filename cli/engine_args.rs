//! The arguments that choose mutants or a criterion.

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use statemill_engine::{
    Criterion, Generator, MutantSet, Mutants, Oracle, Subject, SuiteFile, TargetOptions, Targets,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Mutants")]
pub struct MutantArgs {
    /// `all`, `component`, `integration`, or operators and classes joined by commas [default: all]
    #[arg(short, long, value_name = "SET")]
    mutants: Option<String>,

    #[command(flatten)]
    options: MutantOptions,
}

#[derive(clap::Args, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct MutantOptions {
    /// What tells a mutant from the model: `trace`, `step` or `weak` [default: trace]
    #[arg(long)]
    #[serde(skip_serializing_if = "Option::is_none")]
    oracle: Option<Oracle>,

    /// Keep only this many mutants, drawn with the mutant seed
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<usize>,

    /// How many changes each mutant has [default: 1]
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<usize>,

    /// The seed of all that is drawn in a mutant set [default: 0]
    #[arg(long, value_name = "N")]
    #[serde(skip_serializing_if = "Option::is_none")]
    mutant_seed: Option<u64>,
}

impl MutantArgs {
    fn set(&self, name: &str) -> Result<MutantSet> {
        let MutantOptions { sample, order, .. } = self.options;
        let set = MutantSet { sample, order: order.unwrap_or(1), ..MutantSet::parse(name)? };
        set.check()?;
        Ok(set)
    }

    pub fn oracle(&self) -> Oracle {
        self.options.oracle.unwrap_or_default()
    }

    fn seed(&self) -> u64 {
        self.options.mutant_seed.unwrap_or(0)
    }

    pub fn mutants(&self, subject: &Subject) -> Result<Mutants> {
        let set = self.set(self.mutants.as_deref().unwrap_or("all"))?;
        Ok(Mutants::new(subject, &set, self.seed())?)
    }
}

#[derive(clap::Args)]
pub struct CriterionArgs {
    #[arg(short, long, help = criterion_help(PLAIN))]
    criterion: Option<String>,

    /// Only the targets at these states and transitions, joined by commas
    #[arg(long, value_name = "NAMES")]
    only: Vec<String>,

    /// For `complete`: how many more states than the model a faulty machine may have [default: 0]
    #[arg(long, value_name = "K")]
    extra_states: Option<usize>,

    #[command(flatten)]
    pub mutants: MutantArgs,
}

/// What a suite was made to cover, as its file records it.
#[derive(Serialize)]
pub struct Aim {
    criterion: String,
    #[serde(skip_serializing_if = "AimOptions::is_empty")]
    criterion_options: AimOptions,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
struct AimOptions {
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_states: Option<usize>,
    #[serde(flatten)]
    mutants: MutantOptions,
}

impl AimOptions {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Aim {
    /// Nothing, unless the file names a criterion of ours.
    pub fn of(file: &SuiteFile) -> Option<Self> {
        let criterion = file.criterion.as_str().filter(|text| text.parse::<Criterion>().is_ok())?;
        let criterion_options =
            AimOptions::deserialize(&file.criterion_options).unwrap_or_default();
        Some(Self { criterion: criterion.to_owned(), criterion_options })
    }
}

/// What the other commands cover unless told.
const PLAIN: &str = "transitions";
/// What `generate` covers unless told, the strongest first. docs/choosing.md has the study.
const RECOMMENDED: [&str; 3] = [
    "transitions+transition-pairs+faulty-pairs+mcdc-boundaries",
    "transitions+sneak-paths+mcdc-boundaries",
    "transitions+mcdc-boundaries",
];
const MAX_RECOMMENDED_TARGETS: usize = 100_000;

fn criterion_help(default: &str) -> String {
    let names = Vec::from_iter(Criterion::names()).join(", ");
    format!("What to cover; join several with `+` [default: {default}] [possible values: {names}]")
}

impl CriterionArgs {
    /// The help of `-c` in a command that calls [`Self::targets_for`].
    pub fn recommending(argument: clap::Arg) -> clap::Arg {
        let default = format!("{}, or less for a large model or another generator", RECOMMENDED[0]);
        argument.help(criterion_help(&default))
    }

    /// The help of `-c` in a command that measures a suite.
    pub fn measuring(argument: clap::Arg) -> clap::Arg {
        argument.help(criterion_help(&format!("the suite's own, or else {PLAIN}")))
    }

    /// The help of `-c` in a command that completes a suite.
    pub fn completing(argument: clap::Arg) -> clap::Arg {
        argument.help(criterion_help("the suite's own, or else as for `generate`"))
    }

    /// Without `-c`, takes the suite's criterion, and those of its options that are not given.
    pub fn default_to(&mut self, aim: Option<Aim>, subject: &Subject) -> Result<()> {
        let (None, Some(Aim { criterion, criterion_options })) = (&self.criterion, aim) else {
            return Ok(());
        };
        let AimOptions { extra_states, mutants: recorded } = criterion_options;
        let own = &mut self.mutants.options;
        *own = MutantOptions {
            oracle: own.oracle.or(recorded.oracle),
            sample: own.sample.or(recorded.sample),
            order: own.order.or(recorded.order),
            mutant_seed: own.mutant_seed.or(recorded.mutant_seed),
        };
        self.extra_states = self.extra_states.or(extra_states);
        let text = match criterion.split_once(" only ") {
            Some((kinds, _)) if !self.only.is_empty() => kinds,
            _ => &criterion,
        };
        text.parse::<Criterion>()?.check_names(subject).with_context(|| {
            format!("the suite's criterion, `{criterion}`, does not fit; give -c or --only")
        })?;
        self.criterion = Some(text.to_owned());
        Ok(())
    }

    /// What to record in a suite that was made for these targets.
    pub fn aim(&self, targets: &Targets) -> Aim {
        let criterion = targets.criterion();
        let criterion_options = AimOptions {
            extra_states: self.extra_states.filter(|_| criterion.is_complete()),
            mutants: criterion.mutant_set().map(|_| self.mutants.options).unwrap_or_default(),
        };
        Aim { criterion: criterion.to_string(), criterion_options }
    }

    pub fn criterion(&self) -> Result<Criterion> {
        self.read(self.criterion.as_deref().unwrap_or(PLAIN))
    }

    fn read(&self, text: &str) -> Result<Criterion> {
        let mut criterion: Criterion = text.parse()?;
        criterion.narrow(self.only.iter().flat_map(|names| names.split(',')));
        if self.extra_states > Some(0) && !criterion.is_complete() {
            eprintln!("warning: `{criterion}` does not use --extra-states; `-c complete` would");
        }
        let given = &self.mutants;
        match (criterion.mutant_set_name(), given.mutants.as_deref()) {
            (Some(own), Some(other)) if own != "all" && own != other => {
                bail!("`{criterion}` and `-m {other}` name two mutant sets; give one")
            }
            (Some(own), other) => {
                let name = other.unwrap_or(own).to_owned();
                criterion.set_mutants(&name, given.set(&name)?);
            }
            (None, None) if given.options.sample.is_none() && given.options.order <= Some(1) => {}
            (None, _) => eprintln!(
                "warning: `{criterion}` does not use the mutant set; `-c {criterion}+mutants` would"
            ),
        }
        Ok(criterion)
    }

    pub fn targets(&self, subject: &Subject) -> Result<Targets> {
        self.targets_of(subject, &self.criterion()?)
    }

    /// Without `-c`: the first recommended criterion that the generator serves and that stays small.
    pub fn targets_for(&self, subject: &Subject, generator: &Generator) -> Result<Targets> {
        let serves =
            |text: &str| text.parse().is_ok_and(|criterion| generator.check(&criterion).is_ok());
        if self.criterion.is_none() && serves("complete") && !serves(PLAIN) {
            return self.targets_of(subject, &self.read("complete")?);
        }
        let untold = RECOMMENDED.iter().filter(|_| self.criterion.is_none());
        for text in untold.filter(|text| serves(text)) {
            match self.targets_of(subject, &self.read(text)?) {
                Ok(targets) if targets.len() <= MAX_RECOMMENDED_TARGETS => return Ok(targets),
                _ => {}
            }
        }
        self.targets(subject)
    }

    fn targets_of(&self, subject: &Subject, criterion: &Criterion) -> Result<Targets> {
        let options = TargetOptions {
            mutant_seed: self.mutants.seed(),
            oracle: self.mutants.oracle(),
            extra_states: self.extra_states.unwrap_or(0),
        };
        Ok(Targets::new(subject, criterion, &options)?)
    }
}
