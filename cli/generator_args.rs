//! The arguments that choose a generator and its settings.

use anyhow::{Result, bail};
use statemill_engine::Generator;

#[derive(clap::Args)]
#[command(next_help_heading = "Generator")]
pub struct GeneratorArgs {
    /// How to find the tests
    #[arg(short, long, default_value = Generator::DEFAULT)]
    generator: String,

    /// One of the generator's settings, which `statemill generate --help` lists
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,

    /// The same seed gives the same suite
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// What starting a test costs, in steps [default: 10]
    #[arg(long, value_name = "N")]
    reset_cost: Option<String>,

    /// The most steps in one test [default: none]
    #[arg(long, value_name = "N")]
    max_length: Option<String>,

    /// The most steps of tests that a search may evaluate
    #[arg(long, value_name = "N")]
    budget: Option<String>,
}

impl GeneratorArgs {
    pub fn generator(&self) -> Result<Generator> {
        let mut generator = Generator::new(&self.generator)?;
        let options = [
            ("reset-cost", &self.reset_cost),
            ("max-length", &self.max_length),
            ("budget", &self.budget),
        ];
        for (key, value) in options {
            match value {
                Some(_) if generator.get(key).is_none() => {
                    eprintln!("warning: the generator `{}` does not use --{key}", generator.name());
                }
                Some(value) => generator.set(key, value)?,
                None => {}
            }
        }
        for setting in &self.set {
            let Some((key, value)) = setting.split_once('=') else {
                bail!("`--set {setting}` has no value; write `--set {setting}=VALUE`");
            };
            generator.set(key, value)?;
        }
        Ok(generator)
    }
}

/// Each generator with its settings and their defaults.
pub fn generators_help() -> String {
    let mut help = "Generators, and their settings for --set:\n".to_owned();
    for generator in Generator::names().flat_map(Generator::new) {
        help += &format!("  {}\n", generator.name());
        for (setting, default) in generator.settings() {
            if !["reset-cost", "max-length"].contains(&setting.name) {
                help +=
                    &format!("    {:24} {}\n", format!("{}={default}", setting.name), setting.help);
            }
        }
    }
    help
}
