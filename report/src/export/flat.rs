//! Statecharts as flat machines, for GraphWalker: a state for each reachable configuration.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use statemill_engine::{Shown, Step, Subject};
use statemill_model::{
    BinaryOp, Component, Expr, Model, Parameter, State, StateKind, Statement, Transition, Type,
    UnaryOp,
};

const MAX_CONFIGURATIONS: usize = 10_000;
/// Configurations times calls, where each choice of arguments is a call.
const MAX_TRIALS: usize = 1_000_000;

/// What a call shows and the configuration that it leads to, unless it is dropped or faults.
type Reaction = Option<(Shown, usize)>;

/// The model with a flat machine in the place of each chart, and warnings. The machine shows the
/// same as its chart on every test on which that does not fault.
pub fn flatten(model: &Model) -> Result<(Model, Vec<String>)> {
    let (mut flat, mut warnings) = (model.clone(), Vec::new());
    for (index, chart) in model.components.iter().enumerate().filter(|(_, c)| c.is_chart) {
        let name = &chart.name;
        let calls_across = |(caller, other): (usize, &Component)| {
            other.has_statement(|statement| {
                matches!(*statement, Statement::Call { component, .. } if (caller == index) != (component == index))
            })
        };
        if model.components.iter().enumerate().any(calls_across) {
            bail!(
                "`{name}` calls or is called by another component, so take it alone with `--context`"
            );
        }
        let subject = Subject::new(Arc::new(model.restricted_to(&[index])), None)?;
        flat.components[index] = machine(&subject, &mut warnings)?;
    }
    Ok((flat, warnings))
}

fn machine(subject: &Subject, warnings: &mut Vec<String>) -> Result<Component> {
    subject.check_start()?;
    let (chart, mut simulator, mut start) =
        (subject.component(0), subject.simulator(), Shown::default());
    let name = &chart.name;
    _ = simulator.start(&mut start);
    let calls = (0..subject.inputs().len()).map(|input| choices(&subject.op(input).parameters));
    let calls = Vec::from_iter(calls);
    if let Some(input) = calls.iter().position(|&count| count > MAX_TRIALS) {
        let op = &subject.op(input).name;
        bail!(
            "`{op}` has more than {MAX_TRIALS} choices of arguments, so give its parameters narrower ranges"
        );
    }
    let most = MAX_CONFIGURATIONS.min(MAX_TRIALS / calls.iter().sum::<usize>().max(1));

    let emit = |shown: &Shown| {
        shown.0.iter().map(|&(_, symbol)| Statement::Emit(subject.symbol(symbol).into())).collect()
    };
    let mut configs = vec![simulator.config().to_vec()];
    let mut numbers = HashMap::from([(configs[0].clone(), 0)]);
    let (mut transitions, mut faults, mut pre) = (Vec::new(), false, 0);
    while let Some(config) = configs.get(pre).cloned() {
        for (input, &count) in calls.iter().enumerate() {
            let parameters = &subject.op(input).parameters;
            let mut reactions = Vec::new();
            for choice in 0..count {
                ensure!(
                    configs.len() <= most,
                    "`{name}` reaches more than {most} configurations of its states, histories and \
                     variables"
                );
                let (args, mut shown) = (&arguments(parameters, choice), Shown::default());
                simulator.restore(&config);
                let outcome = simulator.step(Step { input, args }, &mut shown);
                faults |= outcome.is_err();
                reactions.push((outcome == Ok(true)).then(|| {
                    let post =
                        numbers.entry(simulator.config().to_vec()).or_insert_with_key(|new| {
                            configs.push(new.clone());
                            configs.len() - 1
                        });
                    (shown, *post)
                }));
            }
            split(parameters, 0, &reactions, None, &mut |guard, shown, post| {
                let (trigger, effect) = (Some(input), emit(shown));
                transitions.push(Transition {
                    pre,
                    post,
                    trigger,
                    guard,
                    effect,
                    ..Transition::default()
                });
            });
        }
        pre += 1;
    }

    let (mut states, mut initial) = (states(subject, &configs), 0);
    warnings.push(format!(
        "`{name}` is flattened into {} states, one for each configuration that it can reach",
        states.len()
    ));
    if faults {
        warnings.push(format!("steps on which `{name}` faults have no edge"));
    }
    let tags = chart.states.iter().map(|state| &state.requirements);
    if tags.chain(chart.transitions.iter().map(|t| &t.requirements)).any(|tags| !tags.is_empty()) {
        warnings.push(format!("the requirements of `{name}` are left out"));
    }
    if !start.0.is_empty() {
        initial = states.len();
        let (name, kind) = (unused_name(&states), StateKind::Start);
        states.push(State { name, kind, is_pseudo: true, ..State::default() });
        transitions.push(Transition {
            pre: initial,
            effect: emit(&start),
            ..Transition::default()
        });
    }
    for (number, transition) in (1..).zip(&mut transitions) {
        transition.name = format!("t{number}");
    }
    let ops = (0..calls.len()).map(|input| subject.op(input).clone()).collect();
    Ok(Component { name: name.clone(), ops, states, initial, transitions, ..Component::default() })
}

/// How many lists of arguments there are.
fn choices(parameters: &[Parameter]) -> usize {
    let size = |p: &Parameter| usize::try_from(p.range.1.abs_diff(p.range.0)).unwrap_or(usize::MAX);
    parameters.iter().fold(1, |count, p| count.saturating_mul(size(p).saturating_add(1)))
}

/// One of those lists. The first parameter changes slowest.
fn arguments(parameters: &[Parameter], choice: usize) -> Vec<i64> {
    let value = |(at, parameter): (usize, &Parameter)| {
        parameter.range.0
            + (choice % choices(&parameters[at..]) / choices(&parameters[at + 1..])) as i64
    };
    parameters.iter().enumerate().map(value).collect()
}

/// Finds guards for the reactions to all choices of the parameters from `at` on. Neighbouring
/// values that make no difference share a guard.
fn split(
    parameters: &[Parameter],
    at: usize,
    reactions: &[Reaction],
    guard: Option<Expr>,
    add: &mut dyn FnMut(Option<Expr>, &Shown, usize),
) {
    let Some(&Parameter { ty, range: (least, greatest), .. }) = parameters.get(at) else {
        return reactions
            .iter()
            .flatten()
            .for_each(|(shown, post)| add(guard.clone(), shown, *post));
    };
    let by_value = Vec::from_iter(reactions.chunks(choices(&parameters[at + 1..])));
    // The values of an enum have no order.
    let is_uniform = by_value.iter().all(|other| *other == by_value[0]);
    let mut done = 0;
    for run in by_value.chunk_by(|one, other| is_uniform || (ty == Type::Int && one == other)) {
        let (low, high) = (least + done, least + (done + run.len() as i64 - 1));
        done += run.len() as i64;
        let parameter = || Expr::Parameter(at);
        let compare = |op, value| Expr::binary(op, parameter(), Expr::Literal(ty, value));
        let conditions = match ty {
            _ if is_uniform => [None, None],
            Type::Bool if low == 0 => {
                [Some(Expr::Unary(UnaryOp::Not, Box::new(parameter()))), None]
            }
            Type::Bool => [Some(parameter()), None],
            _ if low == high => [Some(compare(BinaryOp::Eq, low)), None],
            _ => [
                (low > least).then(|| compare(BinaryOp::Ge, low)),
                (high < greatest).then(|| compare(BinaryOp::Le, high)),
            ],
        };
        let both = |one, other| Expr::binary(BinaryOp::And, one, other);
        let narrowed = guard.iter().cloned().chain(conditions.into_iter().flatten()).reduce(both);
        split(parameters, at + 1, run[0], narrowed, add);
    }
}

/// Each is named after its innermost active states, as in `Playing_Muted`, and numbered where
/// configurations differ only in what they remember.
fn states(subject: &Subject, configs: &[Vec<i64>]) -> Vec<State> {
    let (drawn, mut copies) = (&subject.component(0).states, HashMap::<_, usize>::new());
    let state = |config: &Vec<i64>| {
        let active = subject.active_states(config, 0);
        let is_leaf =
            |&&state: &&usize| active.iter().all(|&other| drawn[other].parent != Some(state));
        let stem =
            Vec::from_iter(active.iter().filter(is_leaf).map(|&s| &*drawn[s].name)).join("_");
        let mut name = stem.clone();
        while copies.contains_key(&name) {
            let number = copies.entry(stem.clone()).and_modify(|number| *number += 1).or_default();
            name = format!("{stem}_{number}");
        }
        copies.insert(name.clone(), 1);
        let is_final = active.first().is_some_and(|&outermost| drawn[outermost].is_final);
        State { name, is_final, ..State::default() }
    };
    configs.iter().map(state).collect()
}

fn unused_name(states: &[State]) -> String {
    let mut name = "Start".to_owned();
    while states.iter().any(|state| state.name == name) {
        name.push('_');
    }
    name
}
