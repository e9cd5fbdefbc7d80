//! Runs the `sh` and `console` blocks of the README and of `docs/`.
//!
//! Each page is one shell session in a new folder, after `statemill init`. A command must exit with
//! 0, or with what its comment `# exits with N` says. The tables below hold every exception.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::adapters::BINARY;
use crate::support::exits;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The pages that run whole campaigns, or need the corpus, Python or mosquitto.
const SLOW: [&str; 9] = [
    "README.md",
    "docs/campaigns.md",
    "docs/choosing.md",
    "docs/clusters.md",
    "docs/learning.md",
    "docs/performance.md",
    "docs/running.md",
    "docs/statistics.md",
    "docs/studies.md",
];

/// The files that a page shows: the page, the language of its first such block, and the file.
const SHOWN: [(&str, &str, &str); 4] = [
    ("docs/campaigns.md", "toml", "study/criteria.toml"),
    ("docs/criteria.md", "sm", "abac.sm"),
    ("docs/learning.md", "text", "sessions.csv"),
    ("docs/models.md", "sm", "drinks.sm"),
];

/// Makes what a page takes to be the reader's own.
const BEFORE: [(&str, &str); 3] = [
    (
        "docs/regression.md",
        "cp models/account.sm old.sm
        sed 's/LIMIT = 10000/LIMIT = 100/' old.sm > new.sm
        statemill generate old.sm -o suite.json",
    ),
    (
        "docs/running.md",
        r#"echo 'import os; os.execlp("statemill", "statemill", "simulate", "models/account.sm")' > adapter.py"#,
    ),
    ("docs/statistics.md", "statemill run quickstart.toml"),
];

/// What cannot run as it is written, and what stands in for it.
const REPLACED: [(&str, &str); 7] = [
    ("cargo run --release --", "statemill"),
    // These take minutes, or a cluster. `campaigns::clusters` has the launches that are real.
    ("statemill run experiments/c", "statemill run --dry-run experiments/c"),
    ("statemill launch slurm", "statemill launch slurm --dry-run"),
    ("statemill launch kubernetes", "statemill launch kubernetes --dry-run"),
    // One host plays all machines.
    ("--listen 0.0.0.0:7700", "--listen 127.0.0.1:0 &"),
    ("statemill work", "statemill work --give-up 60s"),
    ("statemill status", "wait $! && statemill status"),
];

/// The beginnings of the commands that are not run here. None of them calls statemill.
const NOT_RUN: [&str; 4] = [
    "cargo test",
    // `.ci/installed` does.
    "cargo install",
    // `exports` does, with test code for it to call.
    r#"for walk in walks/*.json; do altwalker walk"#,
    // Nothing does, as docs/clusters.md says.
    "docker build",
];

struct Page {
    name: String,
    /// The language and the text of each fenced block.
    blocks: Vec<(String, String)>,
}

impl Page {
    fn all() -> Vec<Self> {
        let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
        let names = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
        let pages = names.filter(|name| name.ends_with(".md")).chain(["README.md".into()]);
        pages.map(Self::read).collect()
    }

    fn read(name: String) -> Self {
        let text = fs::read_to_string(Path::new(ROOT).join(&name)).unwrap();
        let (mut lines, mut blocks) = (text.lines(), Vec::new());
        while let Some(language) = lines.find_map(|line| line.trim().strip_prefix("```")) {
            let body = lines.by_ref().take_while(|line| line.trim() != "```");
            blocks.push((language.to_owned(), body.flat_map(|line| [line, "\n"]).collect()));
        }
        Self { name, blocks }
    }

    fn commands(&self) -> Vec<String> {
        let mut commands = Vec::new();
        for (language, text) in &self.blocks {
            for line in text.replace("\\\n", "").lines().map(str::trim) {
                let command = match language.as_str() {
                    "sh" => Some(line),
                    "console" => line.strip_prefix("$ "),
                    _ if line.starts_with("statemill ") => {
                        panic!("{}: `{line}` is in a block that is not marked `sh`", self.name)
                    }
                    _ => None,
                };
                commands.extend(command.filter(|line| !line.is_empty()).map(str::to_owned));
            }
        }
        commands
    }

    fn script(&self) -> String {
        let mut script =
            "trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\nset -eo pipefail\n".to_owned();
        script += "statemill init\n";
        script.extend(BEFORE.iter().filter(|own| own.0 == self.name).flat_map(|own| [own.1, "\n"]));
        for mut command in self.commands() {
            if NOT_RUN.iter().any(|start| command.starts_with(start)) {
                continue;
            }
            for (written, stand_in) in REPLACED {
                command = command.replace(written, stand_in);
            }
            let status = command.split_once("# exits with ").map_or("0", |(_, status)| status);
            // `-e` sees into loops, and the test sees the left of an `&&`.
            let strict = if status == "0" { "-e" } else { "+e" };
            let shown = shlex::try_quote(&command).unwrap();
            script += &format!(
                "echo '$' {shown} >&2; set {strict}\n{command}\n[ $? = {status} ] || exit 1\n"
            );
        }
        script
    }

    fn run(&self) {
        let folder = tempfile::tempdir().unwrap();
        for name in ["examples", "experiments"] {
            symlink(Path::new(ROOT).join(name), folder.path().join(name)).unwrap();
        }
        for (_, language, file) in SHOWN.into_iter().filter(|own| own.0 == self.name) {
            let (_, text) = self.blocks.iter().find(|block| block.0 == language).unwrap();
            statemill_model::write_file(&folder.path().join(file), text).unwrap();
        }
        fs::write(folder.path().join("session"), self.script()).unwrap();
        let programs = Path::new(BINARY).parent().unwrap().display();
        let mut bash = Command::new("bash");
        bash.env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
        // The page's name is an argument only so that a failure shows it.
        exits(0, bash.current_dir(&folder).args(["session", &self.name]));
    }
}

#[test]
fn the_quick_pages_run() {
    Page::all().iter().filter(|page| !SLOW.contains(&&*page.name)).for_each(Page::run);
}

#[test]
#[ignore = "needs the corpus, mosquitto and Python"]
fn the_slow_pages_run() {
    SLOW.map(String::from).map(Page::read).iter().for_each(Page::run);
}

#[test]
fn no_exception_outlives_its_command() {
    let commands: Vec<String> = Page::all().iter().flat_map(Page::commands).collect();
    for text in REPLACED.map(|(written, _)| written).into_iter().chain(NOT_RUN) {
        assert!(commands.iter().any(|command| command.contains(text)), "{text}");
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    for Page { name, .. } in Page::all().iter().filter(|page| page.name != "README.md") {
        assert!(readme.contains(&format!("]({name}) |")), "{name}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let slug = |heading: &str| {
        let kept = heading.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.trim().to_lowercase().replace(' ', "-")
    };
    for Page { name, .. } in Page::all() {
        let page = Path::new(ROOT).join(&name);
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{name}: {link}");
            if !heading.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#')).map(slug);
                assert!(headings.any(|own| own == heading), "{name}: {link}");
            }
        }
    }
}
