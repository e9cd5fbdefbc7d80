use super::{Desk, number, python};
use crate::support::exits;

/// Each row is `model,criterion,config,status,suite,score`.
fn report(desk: &Desk, rows: &[&str]) -> String {
    let rows = (0..).zip(rows).map(|(run, row)| format!("{run},all,all,trace,4,{row}\r\n"));
    let header = "\u{feff}run,context,mutant_set,oracle,mutants,model,criterion,config,status,suite,score\r\n";
    desk.write("out/runs.csv", &(header.to_owned() + &rows.collect::<String>()));
    desk.exits(0, "report out").0
}

#[test]
#[ignore = "needs SciPy and scikit-posthocs"]
fn every_test_agrees_with_scipy() {
    let desk = Desk::new();
    exits(0, python("against_scipy.py").arg(env!("CARGO_BIN_EXE_statemill")).arg(desk.path("")));
}

#[test]
fn copies_of_one_suite_get_no_p_and_failures_are_said() {
    let desk = Desk::new();
    let rows = [["m,a,x,ok,s,0.5"; 5], ["m,b,x,ok,t,0.75"; 5], ["m,b,x,failed,,"; 5]].concat();
    let said = report(&desk, &rows);
    assert!(
        said.contains("“b” finds the most faults") && said.contains("cannot be tested"),
        "{said}"
    );
    assert!(said.contains("5 runs failed") && said.contains("Too few models: 1"), "{said}");
    let [pair] = &desk.rows("out/comparisons.csv")[..] else { panic!("one pair, one measure") };
    assert_eq!([&pair["a12"], &pair["p"], &pair["p_holm"]], ["0.0", "", ""]);
    let cell = &desk.rows("out/summary.csv")[1];
    assert_eq!([&cell["n"], &cell["n_failed"], &cell["distinct_suites"]], ["5", "5", "1"]);
}

#[test]
fn a_group_counts_once_and_only_with_the_models_that_both_sides_have() {
    let desk = Desk::new();
    desk.write("out/models.csv", "model,context,group\nm1,all,g\nm2,all,g\nm3,all,g\nm4,all,\n");
    let means = ["m1,a,x,ok,s,0.25", "m1,b,x,ok,s,0.5", "m2,a,x,ok,s,0.75", "m2,b,x,ok,s,1"];
    report(&desk, &[&means[..], &["m3,a,x,ok,s,1", "m4,a,x,ok,s,0", "m4,b,x,ok,s,0.25"]].concat());
    let pair = &desk.rows("out/overall.csv")[0];
    let figures = ["n_a", "mean_a", "mean_b", "rank_b", "p"].map(|column| number(pair, column));
    assert_eq!(figures, [2.0, 0.25, 0.5, 1.0, 0.5]);
}

#[test]
fn subsuming_mutants_are_those_that_imply_others() {
    let desk = Desk::new();
    // `easy` always dies first, and `twin` with `hard`. That leaves `hard` and `other`.
    let kills = ["0,easy,1", "0,hard,2", "0,twin,2", "1,easy,1", "1,other,3", "2,easy,1"];
    let kills = kills.map(|row| format!("all,trace,{row}\n")).concat();
    desk.write("out/kills.csv", &format!("mutant_set,oracle,run,mutant,first_test\n{kills}"));
    report(&desk, &["m,a,x,ok,s,0.75", "m,b,x,ok,s,0.5", "m,c,x,ok,s,0.25"]);
    let scores =
        desk.rows("out/summary.csv").into_iter().map(|row| number(&row, "subsuming_score_mean"));
    assert_eq!(scores.collect::<Vec<_>>(), [0.5, 0.5, 0.0]);

    // A figure that the next report lacks goes, and a user's copy of it stays.
    desk.write("out/figures/mine.svg", &desk.read("out/figures/detection.svg"));
    std::fs::remove_file(desk.path("out/kills.csv")).unwrap();
    desk.exits(0, "report out");
    assert!(
        !desk.path("out/figures/detection.svg").exists()
            && desk.path("out/figures/mine.svg").exists()
    );
}

#[test]
fn bad_tables_name_the_line_and_empty_ones_say_so() {
    let desk = Desk::new();
    assert!(desk.exits(2, "report nowhere").1.contains("has no runs.csv"));
    desk.write("out/UNFINISHED.txt", "The campaign is unfinished.\n");
    let said = report(&desk, &[]);
    assert!(said.contains("unfinished") && said.contains("No run has made a suite"), "{said}");
    desk.write("out/runs.csv", "model,context,criterion,config,status,cost\nm,all,a,x,ok,lots\n");
    assert!(desk.exits(2, "report out").1.contains("runs.csv:2: `cost` must be a number"));
}

#[test]
fn a_baseline_takes_the_place_of_all_pairs() {
    let desk = Desk::new();
    let matrix = "[matrix]\nmodel = 'pair.sm'\ncriterion = 'states'\nbudget = 2000\n\
                  generator = ['ga', 'random']\nga.population = [4, 8]\n";
    assert!(desk.run(2, "out", &format!("baseline = 'ga'\n{matrix}")).1.contains("could be"));
    desk.run(0, "out", &format!("baseline = 'random'\n{matrix}"));
    let pairs = desk.rows("out/comparisons.csv");
    assert_eq!(pairs.len(), 2 * 3);
    assert!(pairs.iter().all(|pair| pair["b"] == "random(budget=2000)"));
}

#[test]
fn the_best_score_for_its_cost_is_named_and_panels_share_their_axes() {
    let desk = Desk::new();
    let mut runs =
        "model,context,criterion,config,status,mutant_set,oracle,score,cost\n".to_owned();
    for (model, size) in [("m", 1), ("n", 3)] {
        for (pair, score, cost) in
            [("a,x", 0.3, 5), ("b,x", 0.72, 50), ("b,y", 0.7, 100), ("c,x", 0.8, 500)]
        {
            runs += &format!("{model},all,{pair},ok,all,trace,{score},{}\n", size * cost);
        }
    }
    desk.write("out/runs.csv", &runs);
    let (said, _) = desk.exits(0, "report out");
    let finding = "comes from “b” with “x”, 72.0% at 100, over 2 models: that is 90.0% of the highest score for \
        10.0% of its cost. Paying more buys “c” with “x”, 80.0% at 1,000.";
    assert!(said.contains(finding), "{said}");
    assert_eq!(desk.read("out/figures/score-against-cost.svg").matches(">10k<").count(), 2);
}
