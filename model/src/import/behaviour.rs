//! Gives the guards and effects of a file their meaning. A reader builds the states, the
//! transitions and whatever variables and ops the file declares, and hands over the texts.

use rustc_hash::FxHashMap;

use super::conditions::{self, Guard};
use super::data::{Code, Data};
use super::script::{self, Act, Action, Kind, Symbols, TEXT_ENUM, Term};
use super::{Unique, one_line};
use crate::{Component, Enum, Error, Expr, Model, Result, Statement, Warning, sm};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Text for people: what is not computable code is arranged or observed.
    #[default]
    Prose,
    /// Text that a tool runs: what is not computable is refused. Only calls, and names that the
    /// model never assigns, are left to the tester.
    JavaScript,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Guard(usize),
    Effect(usize),
    Entry(usize),
    Exit(usize),
    /// Assignments that give the variables their initial values.
    Start,
}

pub struct Text {
    pub slot: Slot,
    pub text: String,
    pub line: usize,
    /// Goes before each name that does not start with `global.`, to keep scopes apart.
    pub prefix: String,
}

/// The texts of one component. Those for one slot run in the order given.
#[derive(Default)]
pub struct Texts {
    pub texts: Vec<Text>,
    /// By state, or empty: whether it is a choice, whose branches are decided at once.
    pub choices: Vec<bool>,
}

impl Texts {
    pub fn push(&mut self, slot: Slot, text: &str, line: usize) {
        if !text.trim().is_empty() {
            self.texts.push(Text { slot, text: text.trim().into(), line, prefix: String::new() });
        }
    }
}

/// A guard that holds when no other does. Leave it out, and put its transition last.
pub fn is_else(guard: &str) -> bool {
    ["else", "otherwise"].iter().any(|word| guard.trim().eq_ignore_ascii_case(word))
}

struct Parsed<'a> {
    text: &'a Text,
    guard: Option<Term<'a>>,
    actions: Vec<Action<'a>>,
}

/// Compiles `texts`, one for each component, into the model. `notes` learns what was read as prose.
pub fn attach(
    model: &mut Model,
    texts: &[Texts],
    dialect: Dialect,
    notes: &mut Vec<Warning>,
) -> Result<()> {
    let parsed: Vec<Vec<_>> =
        texts.iter().map(|each| each.texts.iter().map(parse).collect()).collect();
    let symbols = Symbols::new(model, strings(parsed.iter().flatten()));
    let declared = arities(model);
    let mut data = Vec::new();
    for ((component, parsed), texts) in model.components.iter_mut().zip(&parsed).zip(texts) {
        let known = variables(component, parsed, &symbols, dialect);
        let mut guards = Vec::new();
        for Parsed { text, guard, .. } in parsed {
            if let (Slot::Guard(transition), Some(term)) = (text.slot, guard) {
                check_guard(component, text, term, &known)?;
                guards.push(Guard { transition, term, line: text.line });
            }
        }
        conditions::compile(component, &guards, &known, &texts.choices, notes)?;
        data.push(known);
    }
    // An op that gained a condition stays an input, since only a test can arrange one.
    let mut callable = declared;
    callable.retain(|_, &mut (component, op, arity)| {
        model.components[component].ops[op].parameters.len() == arity
    });
    for (index, (parsed, data)) in parsed.iter().zip(&data).enumerate() {
        for Parsed { text, actions, .. } in parsed {
            let block = Blocks {
                model,
                component: &model.components[index],
                text,
                data,
                callable: &callable,
                notes,
            }
            .block(actions)?;
            place(model, index, text, block, notes)?;
        }
    }
    let text = symbols.text_type();
    let has_text = |component: &Component| {
        component.variables.iter().any(|variable| variable.ty == text)
            || component.has_expr(|expr| matches!(expr, Expr::Literal(ty, _) if *ty == text))
    };
    if model.components.iter().any(has_text) {
        let mut names = Unique::default();
        model.enums.iter().for_each(|each| _ = names.claim(&each.name));
        model.enums.push(Enum { name: names.claim(TEXT_ENUM), values: symbols.texts() });
    }
    Ok(())
}

fn parse(text: &Text) -> Parsed<'_> {
    let mut parsed = match text.slot {
        Slot::Guard(_) => {
            Parsed { text, guard: Some(script::guard(&text.text)), actions: Vec::new() }
        }
        _ => Parsed { text, guard: None, actions: script::effect(&text.text) },
    };
    if !text.prefix.is_empty() {
        let rename = |name: &mut String| {
            if !name.starts_with("global.") {
                name.insert_str(0, &text.prefix);
            }
        };
        parsed.guard.iter_mut().for_each(|guard| guard.rename(&rename));
        parsed.actions.iter_mut().for_each(|action| action.rename(&rename));
    }
    parsed
}

/// The strings that are assigned or compared.
fn strings<'a>(parsed: impl Iterator<Item = &'a Parsed<'a>>) -> Vec<&'a str> {
    let mut strings = Vec::new();
    let mut collect = |term: &'a Term| {
        if let Kind::Text(text) = &term.kind {
            strings.push(text.as_str());
        }
    };
    for Parsed { guard, actions, .. } in parsed {
        guard.iter().for_each(|guard| guard.visit(&mut collect));
        for action in actions {
            action.visit(&mut |action| {
                if !matches!(action.kind, Act::Call(..)) {
                    action.terms().iter().for_each(|term| term.visit(&mut collect));
                }
            });
        }
    }
    strings
}

/// By `Component.op`: the component, the op and the number of its parameters.
type Callable = FxHashMap<String, (usize, usize, usize)>;

fn arities(model: &Model) -> Callable {
    let mut ops = Callable::default();
    for (index, component) in model.components.iter().enumerate() {
        for (op, each) in component.ops.iter().enumerate() {
            ops.insert(
                format!("{}.{}", component.name, each.name),
                (index, op, each.parameters.len()),
            );
        }
    }
    ops
}

fn trigger(component: &Component, slot: Slot) -> Option<usize> {
    match slot {
        Slot::Guard(transition) | Slot::Effect(transition) => {
            component.transitions[transition].trigger
        }
        Slot::Entry(_) | Slot::Exit(_) | Slot::Start => None,
    }
}

fn variables<'a>(
    component: &mut Component,
    parsed: &[Parsed],
    symbols: &'a Symbols,
    dialect: Dialect,
) -> Data<'a> {
    let code: Vec<_> = (parsed.iter())
        .map(|Parsed { text, guard, actions }| Code {
            guard: guard.as_ref(),
            actions,
            parameters: component.parameters(trigger(component, text.slot)),
        })
        .collect();
    let (data, inferred) = Data::infer(component, &code, symbols, dialect);
    component.variables.extend(inferred);
    data
}

/// In a script, a part of a guard may be left to the tester only if it reads none of the model's
/// variables: otherwise the tester could arrange what the model forbids.
fn check_guard(component: &Component, text: &Text, guard: &Term, data: &Data) -> Result<()> {
    let parameters = component.parameters(trigger(component, text.slot));
    for atom in guard.atoms().into_iter().filter(|_| data.dialect == Dialect::JavaScript) {
        let words = || atom.text.split(|c: char| !c.is_alphanumeric() && !"_$.".contains(c));
        let is_variable = |word| {
            data.variable(word)
                .or_else(|| data.variable(&format!("{}{word}", text.prefix)))
                .is_some()
        };
        let reads = |word| {
            is_variable(word)
                || word.rsplit_once('.').is_some_and(|(owner, _): (&str, _)| is_variable(owner))
        };
        if data.atom(atom, parameters).is_none() && words().any(reads) {
            return Err(cannot_run(component, text, atom.text));
        }
    }
    Ok(())
}

fn cannot_run(component: &Component, text: &Text, code: &str) -> Error {
    let edge = |index: usize| {
        let transition = &component.transitions[index];
        let state = |index: usize| &component.states[index].name;
        let name =
            transition.trigger.map_or(String::new(), |op| format!(" `{}`", component.ops[op].name));
        format!(
            "the transition{name} from `{}` to `{}`",
            state(transition.pre),
            state(transition.post)
        )
    };
    let element = match text.slot {
        Slot::Guard(transition) => format!("the guard of {}", edge(transition)),
        Slot::Effect(transition) => format!("the action of {}", edge(transition)),
        Slot::Entry(state) | Slot::Exit(state) => {
            format!("the action of state `{}`", component.states[state].name)
        }
        Slot::Start => format!("the opening actions of `{}`", component.name),
    };
    let code: String = one_line(code).chars().take(120).collect();
    Error::at(
        text.line,
        format!(
            "cannot run the script `{code}` in {element}; rewrite it with `if`, assignments and comparisons \
         of whole numbers, booleans and strings, or move it into a function of the test code and call that"
        ),
    )
}

struct Blocks<'a> {
    model: &'a Model,
    component: &'a Component,
    text: &'a Text,
    data: &'a Data<'a>,
    callable: &'a Callable,
    notes: &'a mut Vec<Warning>,
}

impl Blocks<'_> {
    fn block(&mut self, actions: &[Action]) -> Result<Vec<Statement>> {
        actions.iter().map(|action| self.statement(action)).collect()
    }

    fn statement(&mut self, action: &Action) -> Result<Statement> {
        if let Some(statement) = self.computed(action)? {
            return Ok(statement);
        }
        let is_outside_call = matches!(&action.kind, Act::Call(name, _)
            if name.rsplit_once('.').is_none_or(|(owner, _)| self.data.variable(owner).is_none()));
        if self.data.dialect == Dialect::JavaScript && !is_outside_call {
            return Err(cannot_run(self.component, self.text, action.text));
        }
        let observation = one_line(action.text);
        self.notes.push(Warning::at(
            self.text.line,
            format!("`{observation}` is an effect that the tester observes"),
        ));
        Ok(Statement::Emit(observation))
    }

    fn computed(&mut self, action: &Action) -> Result<Option<Statement>> {
        let data = self.data;
        let compiler =
            data.compiler(self.component.parameters(trigger(self.component, self.text.slot)));
        Ok(match &action.kind {
            Act::Assign(name, value) => data.variable(name).and_then(|(variable, ty)| {
                Some(Statement::Assign { variable, value: compiler.typed(value, ty)? })
            }),
            Act::Call(name, args) => match (&**name, &args[..], self.callable.get(name)) {
                ("emit", [Term { kind: Kind::Text(output), .. }], _) => {
                    Some(Statement::Emit(output.clone()))
                }
                (_, _, Some(&(component, op, arity))) if arity == args.len() => {
                    let parameters = &self.model.components[component].ops[op].parameters;
                    let args =
                        args.iter().zip(parameters).map(|(arg, p)| compiler.typed(arg, p.ty));
                    args.collect::<Option<_>>().map(|args| Statement::Call { component, op, args })
                }
                _ => None,
            },
            Act::If(condition, then, otherwise) => match compiler.condition(condition) {
                Some(condition) => Some(Statement::If {
                    condition,
                    then: self.block(then)?,
                    otherwise: self.block(otherwise)?,
                }),
                None => None,
            },
            Act::Prose => None,
        })
    }
}

fn place(
    model: &mut Model,
    index: usize,
    text: &Text,
    block: Vec<Statement>,
    notes: &mut Vec<Warning>,
) -> Result<()> {
    let component = &mut model.components[index];
    match text.slot {
        Slot::Guard(_) => {}
        Slot::Effect(transition) => component.transitions[transition].effect.extend(block),
        Slot::Entry(state) => component.states[state].entry.extend(block),
        Slot::Exit(state) => component.states[state].exit.extend(block),
        Slot::Start => {
            let mut values: Vec<_> =
                component.variables.iter().map(|variable| variable.initial).collect();
            run(model, &block, &mut values, &mut |skipped| {
                let skipped = match skipped {
                    Statement::Emit(text) => text.clone(),
                    _ => sm::block(
                        model,
                        &model.components[index],
                        None,
                        std::slice::from_ref(skipped),
                    ),
                };
                notes.push(Warning::at(
                    text.line,
                    format!("`{skipped}` comes before the start, and is left out"),
                ));
            })
            .ok_or_else(|| {
                Error::at(text.line, format!("`{}` divides by zero", one_line(&text.text)))
            })?;
            let variables = model.components[index].variables.iter_mut();
            variables.zip(values).for_each(|(variable, value)| variable.initial = value);
        }
    }
    Ok(())
}

fn run(
    model: &Model,
    block: &[Statement],
    values: &mut [i64],
    skip: &mut impl FnMut(&Statement),
) -> Option<()> {
    for statement in block {
        match statement {
            Statement::Assign { variable, value } => {
                values[*variable] = value.value(model, values)?
            }
            Statement::If { condition, then, otherwise } => {
                let taken = if condition.value(model, values)? != 0 { then } else { otherwise };
                run(model, taken, values, skip)?;
            }
            _ => skip(statement),
        }
    }
    Some(())
}
