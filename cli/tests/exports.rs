use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{exits, statemill};

const ODD: &str = r#"=1+1 <b>&"*/ \u000a|{{x}}_x0041_ é"#;

/// A lamp whose names would break any language that did not escape them, and a suite for it.
fn lamp() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let odd = format!("\"{}\"", ODD.replace('\\', r"\\").replace('"', "\\\""));
    let model = format!(
        "enum Tint {{ warm, {odd} }}
        component Lamp {{ op class(type: int in 0..5000000000, lit: bool, tint: Tint) op {odd}()
            initial Off external On
            Off -> On on class [type > 4000000000 && lit && tint != Tint.warm]
            On -> Off on {odd} / emit {odd} }}"
    );
    let steps = json!([{ "op": "class", "args": [5_000_000_000_u64, true, ODD] }, { "op": ODD }]);
    let tests = json!([{ "name": format!("{ODD}\n"), "steps": steps }, { "name": ODD, "steps": [{ "op": ODD }] }]);
    fs::write(folder.path().join("lamp.sm"), model).unwrap();
    fs::write(folder.path().join("s.json"), json!({ "tests": tests }).to_string()).unwrap();
    folder
}

fn export(folder: &Path, options: &str) -> Command {
    let mut command = statemill(&format!("export lamp.sm s.json {options}"));
    command.current_dir(folder);
    command
}

fn exported(folder: &Path, file: &str) -> String {
    exits(0, &mut export(folder, &format!("-o {file}")));
    fs::read_to_string(folder.join(file)).unwrap()
}

fn shell(folder: &Path, line: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(folder).env("PYTHONDONTWRITEBYTECODE", "1").args(["-c", line]);
    command
}

/// Fills in the adapter's three `holes`, first rightly and then so that the lamp stays on.
fn passes_and_fails(tests: &str, adapter: &str, hole: &str, bodies: [&str; 3], run: &str) {
    let temporary = lamp();
    let (folder, path) = (temporary.path(), temporary.path().join(adapter));
    exported(folder, tests);
    let (stub, mut bodies) = (fs::read_to_string(&path).unwrap(), bodies.iter());
    let lines = stub.lines().map(|line| match line.find(hole) {
        Some(at) => format!("{}{}\n", &line[..at], bodies.next().unwrap()),
        None => format!("{line}\n"),
    });
    let filled = String::from_iter(lines).replace("ODD", &format!("{ODD:?}"));
    let filled = match tests.rsplit('.').next() {
        Some("rs") => filled.replace("Adapter {}", "Adapter { on: bool }"),
        Some("java") => filled.replace("Adapter {", "Adapter { boolean on;"),
        Some("cs") => filled.replace("Adapter\n{", "Adapter { bool on;"),
        _ => filled,
    };
    fs::write(&path, &filled).unwrap();
    exported(folder, tests);
    assert_eq!(fs::read_to_string(&path).unwrap(), filled);
    exits(0, &mut shell(folder, run));
    fs::write(&path, filled.replace("\"On\"", "\"Dim\"")).unwrap();
    let (out, _) = exits(1, &mut shell(folder, &format!("({run}) 2>&1 || exit 1")));
    assert!(out.contains("step 1: expected") && out.contains("Dim"), "{out}");
}

#[test]
fn rust_tests_pass_and_fail() {
    let bodies = [
        "vec![]",
        r#"self.on = type_ == 5_000_000_000 && lit && tint == ODD; vec!["On".into()]"#,
        "if self.on { vec![ODD.into()] } else { vec![] }",
    ];
    let run = "rustc --edition 2021 -D warnings --test lamp.rs && ./lamp";
    passes_and_fails("lamp.rs", "lamp_adapter/mod.rs", "todo!", bodies, run);
}

#[test]
#[ignore = "needs pytest"]
fn pytest_tests_pass_and_fail() {
    let bodies = [
        "self.on = False; return []",
        r#"self.on = type == 5000000000 and lit and tint == ODD; return ["On"]"#,
        "return [ODD] * self.on",
    ];
    passes_and_fails("test_lamp.py", "lamp_adapter.py", "raise", bodies, "python3 -m pytest -q");
}

#[test]
#[ignore = "needs a JDK and Debian's junit5"]
fn junit_tests_pass_and_fail() {
    let bodies = [
        "return List.of();",
        r#"on = type == 5000000000L && lit && tint.equals(ODD); return List.of("On");"#,
        "return on ? List.of(ODD) : List.of();",
    ];
    let run = "jars=$(printf '%s:' /usr/share/java/junit-jupiter-api.jar /usr/share/java/junit-jupiter-engine.jar \
        /usr/share/java/junit-platform-[celr]*.jar /usr/share/java/opentest4j*.jar \
        /usr/share/java/picocli.jar /usr/share/java/apiguardian-api.jar) \
        && javac -J-XX:TieredStopAtLevel=1 -encoding UTF-8 -cp $jars *.java \
        && java -XX:TieredStopAtLevel=1 -cp $jars. org.junit.platform.console.ConsoleLauncher --fail-if-no-tests -c LampTest";
    passes_and_fails("LampTest.java", "LampAdapter.java", "throw new", bodies, run);
}

#[test]
#[ignore = "needs Debian's mono-mcs and nunit-console"]
fn nunit_tests_pass_and_fail() {
    let bodies = [
        "return new string[0];",
        r#"on = type == 5000000000 && lit && tint == ODD; return new[] { "On" };"#,
        "return on ? new[] { ODD } : new string[0];",
    ];
    let run = "mcs -t:library -r:$(ls /usr/lib/cli/nunit.framework-*/nunit.framework.dll) -out:t.dll *.cs \
        && nunit-console t.dll";
    passes_and_fails("LampTests.cs", "LampAdapter.cs", "throw new", bodies, run);
}

#[test]
fn odd_names_stay_text_in_specifications() {
    let folder = lamp();
    for (file, text) in [
        ("t.md", r#"| =1+1 \<b\>\&"\*/ \\u000a\|{{x}}\_x0041\_ é |"#),
        ("t.html", r"<td>=1+1 &lt;b&gt;&amp;&quot;*/ \u000a|{{x}}_x0041_ é</td>"),
        ("t.csv", r#",2,"'=1+1 <b>&""*/ \u000a|{{x}}_x0041_ é","#),
        ("t.feature", r#"Then it shows "=1+1 <b>&\"*/ \\u000a|{{x}}_x0041_ é""#),
    ] {
        let written = exported(folder.path(), file);
        assert!(written.contains(text) && written.contains(" = 5000000000"), "{written}");
    }
}

#[test]
#[ignore = "needs python-docx and openpyxl"]
fn office_files_are_read_back() {
    let folder = lamp();
    for file in ["t.docx", "t.xlsx"] {
        exits(0, &mut export(folder.path(), &format!("-o {file}")));
    }
    let script = "import docx, openpyxl
print(docx.Document('t.docx').tables[0].cell(3, 3).text)
cell = openpyxl.load_workbook('t.xlsx').active['E4']
print(cell.data_type, openpyxl.utils.escape.unescape(cell.value))";
    let script = format!("import openpyxl.utils.escape\n{script}");
    let (out, _) =
        exits(0, Command::new("python3").current_dir(&folder).args(["-X", "utf8", "-c", &script]));
    assert_eq!(out, format!("{ODD}\ns {ODD}\n"));
}

/// The Data column for steps that are each an op and its arguments, as `0` and `1`.
fn data(file: &str, model: &str, steps: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let steps = steps.split(' ').map(|step| {
        let (op, bits) = step.split_once(':').unwrap();
        json!({ "op": op, "args": Vec::from_iter(bits.chars().map(|bit| bit == '1')) })
    });
    let suite = json!({ "tests": [{ "steps": Vec::from_iter(steps) }] });
    fs::write(folder.path().join(file), model).unwrap();
    fs::write(folder.path().join("s.json"), suite.to_string()).unwrap();
    exits(0, statemill(&format!("export {file} s.json -o t.csv")).current_dir(&folder));
    let rows = csv::Reader::from_path(folder.path().join("t.csv")).unwrap().into_records();
    rows.skip(1).map(|row| row.unwrap()[3].to_owned()).collect()
}

#[test]
fn a_step_lists_only_the_conditions_that_it_asks_about() {
    let diagram = "[*] --> Idle\nstate c <<choice>>\nIdle --> Idle : go [expired] / warn
        Idle --> Pin : go [valid]\nPin --> c : go\nc --> Idle : [right]\nc --> Pin : [again]
        c --> Kept : [else]";
    assert_eq!(
        data("m.puml", diagram, "go:1111 go:0100 go:1110 go:0100 go:0000 go:1111"),
        [
            "expired = true",
            "expired = false, valid = true",
            "right = true",
            "expired = false, valid = true",
            "right = false, again = false",
            ""
        ]
    );
    let model = "component M { var fast: bool = false op set(fast: bool, unread: bool) op go()
        initial a state b choice c  a -> b on set / fast = fast  b -> c on go  c -> a [fast] c -> b }";
    assert_eq!(
        data("m.sm", model, "set:10 go: set:00"),
        ["fast = true, unread = false", "", "unread = false"]
    );
}

#[test]
fn a_template_is_used_and_its_faults_have_lines() {
    let temporary = lamp();
    let folder = temporary.path();
    fs::write(folder.join("t"), "{{ model }}: {{ tests[0].steps[0].expect[0] }}\n").unwrap();
    assert!(exits(0, &mut export(folder, "--template t -o out.txt")).0.contains("out.txt"));
    assert_eq!(fs::read_to_string(folder.join("out.txt")).unwrap(), "lamp: On\n");
    fs::write(folder.join("t"), "\n{{ modle }}").unwrap();
    let (_, error) = exits(2, &mut export(folder, "--template t -o out.txt"));
    assert!(error.contains("t:2: undefined"), "{error}");
    exits(2, &mut export(folder, "-o lamp_adapter.py"));
    exits(2, &mut export(folder, "--to csv -o s.json"));
}

/// Two models that share a state. The suite's first test stays in one, and its second does not.
fn shop() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let models = json!({ "models": [
        { "name": "Home", "startElementId": "e0",
          "vertices": [{ "id": "v0", "name": "v_home" }, { "id": "v1", "name": "v_left", "sharedState": "cart" }],
          "edges": [{ "id": "e0", "name": "e_open", "targetVertexId": "v0" },
                    { "id": "e1", "name": "e_cart", "sourceVertexId": "v0", "targetVertexId": "v1" }] },
        { "name": "Cart",
          "vertices": [{ "id": "v2", "name": "v_cart", "sharedState": "cart" }],
          "edges": [{ "id": "e2", "name": "e_add", "sourceVertexId": "v2", "targetVertexId": "v2" }] }] });
    fs::write(folder.path().join("shop.json"), models.to_string()).unwrap();
    let steps = ["e_open", "e_cart", "e_add"].map(|op| json!({ "op": op }));
    for (name, length) in [("short.json", 2), ("long.json", 3)] {
        let suite = json!({ "tests": [{ "steps": steps[..length] }] });
        fs::write(folder.path().join(name), suite.to_string()).unwrap();
    }
    folder
}

#[test]
fn walks_keep_the_names_and_ids_of_a_graphwalker_model() {
    let folder = shop();
    let walk = |options: &str| -> Value {
        exits(0, statemill(&format!("export shop.json {options} -o w")).current_dir(&folder));
        serde_json::from_slice(&fs::read(folder.path().join("w/test-1.json")).unwrap()).unwrap()
    };
    let steps = walk("long.json --to altwalker");
    let name = |step: &Value| format!("{}.{} ", step["modelName"], step["name"]).replace('"', "");
    let names = String::from_iter(steps.as_array().unwrap().iter().map(name));
    assert_eq!(
        names,
        "Home.e_open Home.v_home Home.e_cart Home.v_left Cart.v_cart Cart.e_add Cart.v_cart "
    );
    let model = &walk("short.json --to graphwalker")["models"][0];
    assert_eq!(
        (&model["startElementId"], &model["predefinedPathEdgeIds"]),
        (&json!("e0"), &json!(["e1"]))
    );
    exits(2, statemill("export shop.json long.json --to graphwalker -o w").current_dir(&folder));
}

#[test]
#[ignore = "needs AltWalker"]
fn altwalker_runs_the_step_files() {
    let (shop, lamp) = (shop(), lamp());
    let code = format!(
        "class Home:\n    e_open = v_home = e_cart = v_left = lambda self: None
class Cart:\n    e_add = v_cart = lambda self: None
class Lamp:\n    Off = On = lambda self: None
def switch(self, data, step):\n    assert step['data']['type'] == 5000000000
setattr(Lamp, 'class', switch)\nsetattr(Lamp, {ODD:?}, lambda self: None)\n"
    );
    for (folder, files) in [(&shop, "shop.json long.json"), (&lamp, "lamp.sm s.json")] {
        exits(0, statemill(&format!("export {files} --to altwalker -o w")).current_dir(folder));
        fs::create_dir(folder.path().join("tests")).unwrap();
        fs::write(folder.path().join("tests/test.py"), &code).unwrap();
        let run = "set -e; for walk in w/*.json; do altwalker walk tests $walk; done";
        assert!(exits(0, &mut shell(folder.path(), run)).0.contains("PASS"));
    }
}
