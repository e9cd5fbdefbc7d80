//! Files past a limit are refused, and long ones read, within a cap on memory and processor time.

use std::fs;
use std::io::Write;
use std::process::Command;

use crate::support::exits;

/// `check` with 1 GiB of address space and 20 seconds, either of which kills it.
#[track_caller]
fn capped(status: i32, name: &str, make: impl FnOnce(&std::path::Path)) -> String {
    let folder = tempfile::tempdir().unwrap();
    make(&folder.path().join(name));
    let script = r#"ulimit -v 1048576 && ulimit -t 20 && exec "$0" check "$1" > /dev/null"#;
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_statemill"), name]).current_dir(folder.path());
    exits(status, &mut command).1
}

#[track_caller]
fn refused(name: &str, text: String, cause: &str) {
    let message = capped(2, name, |path| fs::write(path, text).unwrap());
    assert!(message.contains(cause), "{message}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn a_huge_file_is_not_read() {
    let message =
        capped(2, "m.dot", |path| fs::File::create(path).unwrap().set_len(257 << 20).unwrap());
    assert!(message.contains("limit of 256 MiB"), "{message}");
}

#[test]
fn deep_nesting_is_refused() {
    const DEEP: usize = 100_000;
    refused("m.sm", format!("const X = {}", "(".repeat(DEEP)), "256 deep");
    refused("m.dot", format!("digraph {}", "{".repeat(DEEP)), "256 deep");
    refused("m.graphml", "<graphml>".repeat(DEEP), "256 deep");
    refused("m.puml", lines(DEEP, |n| format!("state s{n} {{")), "128 deep");
    refused(
        "m.mmd",
        format!("stateDiagram\n{}", lines(DEEP, |n| format!("state s{n} {{"))),
        "128 deep",
    );
    let nested = format!("{}{}", "[".repeat(DEEP), "]".repeat(DEEP));
    refused("m.json", format!(r#"{{"models": [{{"name": {nested}}}]}}"#), "recursion limit");
    let script = format!("x = {}1{}", "(".repeat(DEEP), ")".repeat(DEEP));
    refused(
        "m.json",
        format!(
            r#"{{"models": [{{"startElementId": 1, "vertices": [{{"id": 1, "actions": "{script}"}}]}}]}}"#
        ),
        "cannot run",
    );
}

#[test]
fn no_entity_is_expanded_or_followed() {
    let nested = lines(30, |n| format!("<!ENTITY e{} '&e{n};&e{n};'>", n + 1));
    for entities in
        [format!("<!ENTITY e0 'x'>{nested}"), "<!ENTITY e30 SYSTEM 'beside.txt'>".into()]
    {
        for (name, root) in [
            ("m.graphml", "graphml"),
            ("m.jff", "structure"),
            ("m.scxml", "scxml"),
            ("m.uml", "Model"),
        ] {
            refused(
                name,
                format!("<!DOCTYPE {root} [{entities}]><{root}>&e30;</{root}>"),
                "statemill expands none",
            );
        }
    }
}

#[test]
fn a_few_words_cannot_make_a_huge_model() {
    let group = lines(2000, |n| format!("s{n}"));
    refused(
        "m.dot",
        format!("digraph {{ {{{group}}} -> {{{group}}} }}"),
        "more than 1000000 edges",
    );
    let doubling = lines(40, |n| {
        let uses = format!("<subvertex submachine='m{}'/>", n + 1).repeat(2);
        format!("<e x:type='StateMachine' x:id='m{n}'><region>{uses}</region></e>")
    });
    refused(
        "m.uml",
        format!("<Model xmlns:x='x'>{doubling}</Model>"),
        "more than 1000000 elements",
    );
    let wild = lines(2000, |n| format!("<transition event='e{n} *'/>"));
    refused(
        "m.scxml",
        format!("<scxml><state>{wild}</state></scxml>"),
        "more than 1000000 triggers",
    );
    let rows = lines(2000, |n| format!("1 * s{n} 0"));
    refused("m.kiss2", rows, "more than 1000000 transitions");
    // "The 40th letter from the end is an a" needs 2^40 states.
    let chain = lines(40, |n| format!("{} -> {} [label=\"a,b\"]", n + 1, n + 2));
    let start = "__start0 -> 0  0 -> 0 [label=\"a,b\"] 0 -> 1 [label=a] 41 [shape=doublecircle]";
    refused("m.dot", format!("digraph {{ {start} {chain} }}"), "too large to determinise");
    refused(
        "m.txt",
        lines(200, |n| format!("a -> b : go [case number {n}]")),
        "more than 128 conditions",
    );
    refused("m.kiss2", format!("{} a a 0", "1".repeat(129)), "limit of 128");
    refused("m.kiss2", "1 a a 0\n".repeat(8193), "limit of 8192");
    refused("m.csv", format!("a{}\n", ",".repeat(999)).repeat(10_001), "limit of 10000000");
}

/// `check` on a workbook of under 1 MiB, which lists its one sheet so many `times`, and has as many
/// parts and one shared string.
#[track_caller]
fn workbook(status: i32, sheet: &str, times: usize, shared: &str) -> String {
    let relation = |kind: &str, target: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(
            "<Relationships><Relationship Id='r' Type='{kind}' Target='{target}'/></Relationships>"
        )
    };
    let sheets = lines(times, |n| format!("<sheet name='S{n}' r:id='r'/>"));
    let shared = format!("<si><t xml:space='preserve'>{shared}</t></si>");
    let parts = [
        ("_rels/.rels", relation("officeDocument", "xl/workbook.xml")),
        ("xl/workbook.xml", format!("<workbook xmlns:r='r'><sheets>{sheets}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels", relation("worksheet", "worksheets/s.xml")),
        ("xl/sharedStrings.xml", format!("<sst uniqueCount='4000000000'>{shared}</sst>")),
        (
            "xl/worksheets/s.xml",
            format!(
                "<worksheet><dimension ref='A1:XFD1048576'/><sheetData>{sheet}</sheetData></worksheet>"
            ),
        ),
    ];
    capped(status, "m.xlsx", |path| {
        let mut archive = zip::ZipWriter::new(fs::File::create(path).unwrap());
        for (name, text) in parts {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
        for sheet in 1..times {
            archive.start_file(sheet, zip::write::SimpleFileOptions::default()).unwrap();
        }
        assert!(archive.finish().unwrap().metadata().unwrap().len() < 1 << 20);
    })
}

#[test]
fn a_small_workbook_cannot_grow_huge() {
    let row = |cells: [&str; 3]| {
        let cells = cells.map(|text| format!("<c t='inlineStr'><is><t>{text}</t></is></c>"));
        format!("<row>{}</row>", cells.concat())
    };
    let table = row(["from", "input", "to"]) + &row(["a", "go", "b"]);
    let far = |row: usize| format!("<row><c r='XFD{row}'><v>1</v></c></row>");
    workbook(0, &(table + &far(1 << 20)), 1, "");

    let (sharing, unpacks) = ("<c t='s'><v>0</v></c>".repeat(200_000), "limit of 64 MiB");
    for (sheet, times, shared, cause) in [
        (&" ".repeat(64 << 20), 1, "", unpacks),
        (&sharing, 1, &"a".repeat(5 << 20), unpacks),
        (&sharing, 1, &" ".repeat(5 << 20), unpacks),
        (&lines(1000, |n| far(n + 1)), 1, "", "limit of 10000000"),
        (&"<row/>".repeat(1 << 20), 5000, "", "one sheet many times"),
        // As many rows as stay below the limit.
        (&"<row><c><v>1</v></c></row>".repeat((63 << 20) / 26), 1, "", "cannot tell which column"),
    ] {
        let message = workbook(2, sheet, times, shared);
        assert!(message.contains(cause), "{message}");
    }
}

/// At this size, a reader that is quadratic in anything runs into the cap.
#[test]
fn long_files_are_read() {
    const LONG: usize = 40_000;
    let arrows =
        lines(LONG, |n| format!("s{} --> s{} : go [x{n} < 3] / x{n}++; say {n}", n / 2, n / 2 + 1));
    let rivals = lines(LONG, |n| format!("a -> s{} : go", n % 100));
    let files = [
        ("m.puml", format!("[*] --> s0\n{arrows}")),
        ("m.mmd", format!("stateDiagram\n[*] --> s0\n{arrows}")),
        ("m.txt", rivals),
        ("m.csv", lines(LONG, |n| format!("s{n},i{},s{},o{n}", n % 99, n + 1))),
        (
            "m.dot",
            format!(
                "digraph {{ __start0 -> 0\n{} }}",
                lines(LONG, |n| format!("{n} -> {} [label=\"i{}/o{n}\"]", n + 1, n % 99))
            ),
        ),
        (
            "m.sm",
            format!(
                "component C {{ op go() initial s0\n{} }}",
                lines(LONG, |n| format!(
                    "var v{n}: int = 0 state s{0} s{n} -> s{0} on go [v{n} > 0]",
                    n + 1
                ))
            ),
        ),
    ];
    for (name, text) in files {
        capped(0, name, |path| fs::write(path, text).unwrap());
    }
}
