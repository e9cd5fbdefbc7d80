use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use statemill_report::export::{Export, FORMATS, Format, Stub, Template};

use crate::model_args::ModelArgs;
use crate::output::{count, print_with};
use crate::stale;
use crate::suite_file::{self, Opened};

/// Write a suite as a manual specification, as test code, or as walks
#[derive(clap::Args)]
#[command(after_help = "Examples:
  statemill export models/account.sm suite.json --to docx -o tests.docx
  statemill export models/account.sm suite.json --to pytest -o tests/test_account.py")]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,

    /// The suite, in JSON
    suite: PathBuf,

    #[arg(long, value_name = "FORMAT", help = formats_help())]
    to: Option<String>,

    /// The file to write; for altwalker and graphwalker, a folder with a file for each test
    #[arg(short, long, value_name = "FILE", required_unless_present = "show_template")]
    output: Option<PathBuf>,

    /// A Jinja template to use in place of the format's own
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,

    /// Only print the format's own template, to start yours from
    #[arg(long, requires = "to")]
    show_template: bool,
}

fn formats_help() -> String {
    let names = Vec::from_iter(FORMATS.iter().map(|format| format.name)).join(", ");
    format!("What to write [default: by FILE's extension] [possible values: {names}]")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let named = args.to.as_deref().map(Format::named).transpose()?;
    if let Some(format) = named.filter(|_| args.show_template) {
        let template = format.template()?;
        print_with(|out| out.write_all(template.as_bytes()));
        return Ok(ExitCode::SUCCESS);
    }
    let output = &args.output.expect("it is required");
    let format = named.or(Format::of_file(output));
    if format.is_none() && args.template.is_none() {
        bail!("the name {} does not tell the format; give --to", output.display());
    }
    let loaded = args.model.load()?;
    let opened = suite_file::read_for(loaded.model, &args.model, &args.suite)?;
    let Opened { subject, suite, .. } = &opened;
    subject.check_start()?;
    if let Err(change) = stale::check(&opened) {
        let (model, suite) = (args.model.model.display(), args.suite.display());
        bail!(
            "{suite} was made for another version or context of the model: {change}. Bring it up to \
             date with `statemill regress OLD {model} {suite} -o {suite}`, where OLD is that version"
        );
    }
    let mut simulator = subject.simulator();
    for (index, test) in suite.tests.iter().enumerate() {
        if let Err(fault) = simulator.run(test, &mut ()) {
            let name = suite.name(index);
            bail!(
                "the model faults on `{name}` ({fault}), so it expects nothing; mend or remove the test"
            );
        }
    }
    let stem = args.model.model.file_stem().unwrap_or_default().to_string_lossy();
    let name = subject.context_name().unwrap_or(&stem);
    let export = Export { subject, suite, origin: loaded.origin.as_deref(), name, output };
    let read = |path: &PathBuf| {
        Ok::<_, anyhow::Error>((path.display().to_string(), statemill_model::read_text(path)?))
    };
    let template = args.template.as_ref().map(read).transpose()?;
    let written =
        export.files(format, template.as_ref().map(|(name, text)| Template { name, text }))?;

    let mut inputs: Vec<&Path> = vec![&args.model.model, &args.suite];
    inputs.extend(args.template.as_deref());
    inputs.extend(written.adapter.iter().map(|stub| &*stub.path));
    if written.adapter.as_ref().is_some_and(|stub| stub.path == *output) {
        bail!("{} is the adapter's name; give the tests another", output.display());
    }
    written.files.iter().try_for_each(|(path, _)| suite_file::check_output(path, &inputs))?;
    written.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    written.files.iter().try_for_each(|(path, bytes)| statemill_model::write_file(path, bytes))?;
    match &written.files[..] {
        [(path, _)] => println!("Wrote {}", path.display()),
        files => println!("Wrote {} in {}", count(files.len(), "file"), output.display()),
    }
    let entries = std::fs::read_dir(output).into_iter().flatten().flatten();
    let walks = entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "json"));
    if let Some(others @ 1..) = walks.count().checked_sub(written.files.len()) {
        let others = count(others, "other JSON file");
        eprintln!("warning: {} has {others}; remove those of an older suite", output.display());
    }
    written.adapter.iter().try_for_each(offer)?;
    Ok(ExitCode::SUCCESS)
}

fn offer(Stub { path, text, methods }: &Stub) -> Result<()> {
    if path.symlink_metadata().is_err() {
        statemill_model::write_file(path, text)?;
        println!("Wrote {}, for you to fill in", path.display());
        return Ok(());
    }
    println!("Kept {}", path.display());
    let own = statemill_model::read_text(path).unwrap_or_default();
    let words: Vec<&str> = own.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let missing = methods.iter().map(String::as_str).filter(|method| !words.contains(method));
    if let missing @ [_, ..] = &Vec::from_iter(missing)[..] {
        eprintln!("warning: {} may lack these methods: {}", path.display(), missing.join(", "));
    }
    Ok(())
}
