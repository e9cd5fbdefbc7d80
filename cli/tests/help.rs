//! `completions`, and the defaults that `--help` states.

use statemill_engine::Criterion;

use crate::support::{exits, json, statemill};

#[test]
#[cfg(unix)]
fn bash_completes_commands_options_and_values() {
    let script = exits(0, &mut statemill("completions bash")).0;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("script"), script).unwrap();
    for (typed, offered) in [
        ("gen", "generate"),
        ("launch slurm --part", "--partition"),
        ("run --log j", "json"),
        ("cover -c sn", "sneak-paths"),
        ("export --to do", "docx"),
    ] {
        let press_tab = format!(
            r#"source ./script; COMP_WORDS=(statemill {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _statemill statemill "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD - 1]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        let mut bash = std::process::Command::new("bash");
        assert_eq!(exits(0, bash.current_dir(&folder).args(["-c", &press_tab])).0.trim(), offered);
    }
}

#[test]
fn the_other_shells_get_a_script_too() {
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        let script = exits(0, statemill("completions").arg(shell)).0;
        assert!(script.contains("storage-class"), "{shell}");
    }
    assert!(exits(2, &mut statemill("completions csh")).1.contains("bash"));
}

#[test]
fn help_names_the_criterion_that_each_command_takes_by_default() {
    let folder = tempfile::tempdir().unwrap();
    let (model, suite) = ("experiments/models/pair.sm", folder.path().join("suite.json"));
    let stated = |command: &str| {
        let help = exits(0, statemill(command).arg("-h")).0;
        let line = help.lines().find(|line| line.contains("--criterion")).unwrap();
        line.split("[default: ").nth(1).unwrap().split(']').next().unwrap().to_owned()
    };
    let used = |line: &str| json(statemill(line).arg(&suite))["criterion"].clone();
    let (generate, cover) = (format!("generate {model} -o"), format!("cover {model}"));
    let regress = format!("regress {model} {model}");
    let recommended: Criterion = stated("generate").split(',').next().unwrap().parse().unwrap();
    assert_eq!(used(&generate), recommended.to_string());

    std::fs::write(&suite, r#"{"tests": []}"#).unwrap();
    assert_eq!(
        stated("cover"),
        format!("the suite's own, or else {}", used(&cover).as_str().unwrap())
    );
    assert_eq!(stated("regress"), "the suite's own, or else as for `generate`");
    assert_eq!(used(&regress), recommended.to_string());
}
