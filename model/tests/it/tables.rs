use std::io::{Cursor, Write};

use crate::support::{assert_noted, declared, read, refused, transitions};

const MEALY: [&str; 3] = [
    "Zu -> Geöffnet on push / emit creak",
    "Zu -> Zu on pull / emit thud",
    "Geöffnet -> Zu on pull / emit slam",
];

#[test]
fn a_list_is_read_however_it_was_saved() {
    for text in [
        "from,input,to,output\nZu,push,Geöffnet,creak\nZu,pull,Zu,thud\nGeöffnet,pull,Zu,slam",
        "\u{feff}sep=;\r\nDoor, v2;;;\r\n;;;\r\nCurrent State;Event;Output;Next State\r\nZu;push;creak;Geöffnet\r\n;pull;thud;Zu\r\n;;;\r\nGeöffnet;pull;slam;Zu\r\n",
        "#\tSOURCE\tTARGET\tTRIGGER\tRESPONSE\tNotes\n1\tZu\tGeöffnet\tpush\tcreak\ta, b\n2\tZu\tZu\tpull\tthud\t\n3\tGeöffnet\tZu\tpull\tslam\t",
        "| state | input | next | output |\n| --- | --- | --- | --- |\n| Zu | push | Geöffnet | creak |\n| Zu | pull | Zu | thud |\n| Geöffnet | pull | Zu | slam |",
        "Zu, push, \"Geöffnet\", creak\nZu, pull, Zu, thud\nGeöffnet, pull, Zu, slam",
        "# a door\nZu   Geöffnet push creak\nZu Zu pull thud\nGeöffnet Zu pull slam",
        "Door\nstate,push,pull,Remarks\nZu,Geöffnet/creak,Zu / thud,ask Kim\nGeöffnet,-,Zu/slam",
    ] {
        assert_eq!(transitions(&read("m.csv", text).model), MEALY, "{text}");
    }
}

#[test]
fn an_edge_list_has_arrows() {
    for text in [
        "A -> B : x\nB -> C : x",
        "Title\nA -x-> B\nB --x--> C",
        "A → B → C: x",
        "A --> B on x\nB -> C on x",
        "A -x-> B -x-> C",
    ] {
        assert_eq!(
            transitions(&read("m.txt", text).model),
            ["A -> B on x", "B -> C on x"],
            "{text}"
        );
    }
    for text in ["a-b b-c", "a b\nb c", "a,b\nb,c"] {
        assert_eq!(
            transitions(&read("m.txt", text).model),
            [r#"a -> b on "a to b""#, r#"b -> c on "b to c""#],
            "{text}"
        );
    }
    refused("m.txt", "a -> b\nb -> c\nc d", &["m.txt:3: ", "expected an edge"]);
}

#[test]
fn states_called_start_and_end_are_no_header() {
    let model = read("m.csv", "start,go,end\nend,again,start").model;
    assert_eq!(transitions(&model), ["start -> end on go", "end -> start on again"]);
}

#[test]
fn a_textbook_matrix_marks_its_start_and_accepting_states() {
    let loaded = read("m.csv", ",0,1\n*q1,-,-\n->q0,q0,\"{q0,q1}\"");
    assert_eq!(
        declared(&loaded.model, "entry"),
        ["q0 / emit reject", r#""{q1,q0}" / emit accept"#]
    );
    let moore = read("m.csv", "State,x,Output\na,b,0\nb,a,1").model;
    assert_eq!(declared(&moore, "entry"), [r#"a / emit "0""#, r#"b / emit "1""#]);
}

#[test]
fn guards_actions_and_requirements_have_columns() {
    let loaded = read(
        "m.csv",
        "From,Event,Guard,Action,To,Requirement,Owner\na,go,[n < 2],n++,a,R1,Kim\na,go,else,-,b,,",
    );
    assert_eq!(transitions(&loaded.model), ["a -> a on go [n < 2] / n = n + 1", "a -> b on go"]);
    assert_eq!(declared(&loaded.model, "requirement"), ["R1 { transition t1 }"]);
    assert_noted(&loaded, "m.csv:1: the column `Owner` is left out");
    assert_noted(&loaded, "tests start in `a`");
}

#[test]
fn names_that_look_alike_are_one_or_a_warning() {
    let loaded = read("m.txt", "Zu -> Geöffnet : push\rGeo\u{308}ffnet -> ZU : Push");
    let warnings: Vec<_> =
        loaded.warnings.iter().map(|warning| warning.to_string()[..26].to_owned()).collect();
    assert_eq!(warnings, ["m.txt:2: `ZU` is not `Zu`;", "m.txt:2: `Push` is not `pu"]);
    assert_eq!(loaded.model.components[0].states.len(), 3);
}

#[test]
fn an_unclear_table_is_refused() {
    refused("m.csv", "1,1,2\n2,2,1", &["m.csv:1: cannot tell which column is which", "`from`"]);
    refused("m.csv", "von,Ereignis,nach\na,x,b\nb,y,a", &["m.csv:1: ", "looks like a header"]);
    refused("m.csv", "from,input,to\r\n\r\na,x,", &["m.csv:3: the next state is missing"]);
    refused("m.csv", "from,source,to\na,a,b", &["`from` and `source` mean the same"]);
    refused("m.csv", "", &["no transitions"]);
}

/// A workbook whose sheets hold cells such as `("B2", "text")`.
pub fn workbook(sheets: &[&[(&str, &str)]]) -> Vec<u8> {
    const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let each = |item: &dyn Fn(usize) -> String| (0..sheets.len()).map(item).collect::<String>();
    let mut parts = vec![
        (
            "_rels/.rels".to_owned(),
            format!(
                "<Relationships><Relationship Id='r' Type='{RELATION}/officeDocument' Target='xl/workbook.xml'/></Relationships>"
            ),
        ),
        (
            "xl/workbook.xml".into(),
            format!(
                "<workbook xmlns:r='{RELATION}'><sheets>{}</sheets></workbook>",
                each(&|n| format!("<sheet name='S{n}' r:id='r{n}'/>"))
            ),
        ),
        (
            "xl/_rels/workbook.xml.rels".into(),
            format!(
                "<Relationships>{}</Relationships>",
                each(&|n| format!(
                    "<Relationship Id='r{n}' Type='{RELATION}/worksheet' Target='worksheets/{n}.xml'/>"
                ))
            ),
        ),
    ];
    for (n, cells) in sheets.iter().enumerate() {
        let cells = cells.iter().map(|(at, text)| match text.parse::<f64>() {
            Ok(_) => format!("<row><c r='{at}'><v>{text}</v></c></row>"),
            _ if text.starts_with('#') => format!("<row><c r='{at}' t='e'><v>{text}</v></c></row>"),
            Err(_) => format!("<row><c r='{at}' t='inlineStr'><is><t>{text}</t></is></c></row>"),
        });
        parts.push((
            format!("xl/worksheets/{n}.xml"),
            format!("<worksheet><sheetData>{}</sheetData></worksheet>", cells.collect::<String>()),
        ));
    }
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_is_read_from_the_sheet_with_the_table() {
    let table = [
        ("A1", "Door"),
        ("B3", "From"),
        ("C3", "Input"),
        ("D3", "To"),
        ("B4", "1"),
        ("C4", "go"),
        ("D4", "2"),
        ("XFD1048576", "stray"),
    ];
    let loaded = read("m.xlsx", workbook(&[&[("A1", "Read me")], &table]));
    assert_eq!(transitions(&loaded.model), [r#""1" -> "2" on go"#]);
    assert_noted(&loaded, "only the sheet `S1` is read");
    refused("m.xlsx", "from,to", &["cannot read the workbook"]);
}

#[test]
fn a_broken_formula_matters_only_in_the_sheet_with_the_table() {
    let table = |post| {
        [("A1", "from"), ("B1", "to"), ("C1", "on"), ("A2", "a"), ("B2", post), ("C2", "go")]
    };
    let sums = [("A1", "#REF!")];
    let loaded = read("m.xlsx", workbook(&[&sums, &table("b"), &sums]));
    assert_eq!(transitions(&loaded.model), ["a -> b on go"]);
    refused(
        "m.xlsx",
        workbook(&[&table("#N/A")]),
        &["m.xlsx:2: in sheet `S0`, a cell shows `#N/A`"],
    );
}

#[test]
fn both_guards_of_a_row_must_hold() {
    let loaded = read("m.csv", "from,input,guard,to\na,go [x || y],z,b");
    assert_eq!(transitions(&loaded.model), ["a -> b on go [(x || y) && z]"]);
}
