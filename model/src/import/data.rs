//! Decides which names in a component's code are variables that the model can compute.
//!
//! A name is a variable if it is declared or assigned, and every assignment to it is computable.
//! In a diagram it must also matter: one that no guard depends on is an output, and its
//! assignments are observations. A guard over names that never change, such as `timer > 50` where
//! the diagram only ever resets `timer`, waits for the world outside.

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::behaviour::Dialect;
use super::script::{Act, Action, Compiler, Kind, Symbols, Term};
use crate::{BinaryOp, Component, Expr, Parameter, Type, UnaryOp, Variable};

/// A guard or a block, and the parameters that it sees.
pub struct Code<'a> {
    pub guard: Option<&'a Term<'a>>,
    pub actions: &'a [Action<'a>],
    pub parameters: &'a [Parameter],
}

pub struct Data<'a> {
    pub symbols: &'a Symbols,
    pub dialect: Dialect,
    /// The variables that code may use, with their indices in the component.
    variables: FxHashMap<String, (usize, Type)>,
    states: FxHashMap<String, usize>,
    /// By index: whether the variable may ever differ from its initial value.
    changes: Vec<bool>,
}

impl<'a> Data<'a> {
    /// Also returns the variables to append to those that the component declares.
    pub fn infer(
        component: &Component,
        code: &[Code],
        symbols: &'a Symbols,
        dialect: Dialect,
    ) -> (Self, Vec<Variable>) {
        let all = candidates(component, code, symbols);
        let mut data = Self {
            symbols,
            dialect,
            variables: FxHashMap::default(),
            states: component.states.iter().map(|state| state.name.clone()).zip(0..).collect(),
            changes: vec![false; all.len()],
        };
        data.variables =
            all.iter().enumerate().map(|(index, v)| (v.name.clone(), (index, v.ty))).collect();
        let declared = component.variables.len();
        let flow = data.flow(&all, code);
        // A script that cannot be computed is refused later, so there every variable stays.
        let mut kept = vec![true; all.len()];
        if dialect == Dialect::Prose {
            let readers = flow.reads.iter().map(|&(reader, read)| (read, reader));
            let unknown = spread(flow.uncomputable, readers, all.len());
            data.variables.retain(|_, (index, _)| !unknown[*index]);
            let mut needed = data.read_by_guards(code);
            needed.extend(0..declared);
            needed.retain(|&index| !unknown[index]);
            kept = spread(needed, flow.reads.into_iter(), all.len());
        }
        let survivors: Vec<_> =
            (0..all.len()).filter(|&index| index < declared || kept[index]).collect();
        data.changes = survivors.iter().map(|&index| data.changes[index]).collect();
        data.variables = (survivors.iter().enumerate())
            .filter(|&(_, &old)| kept[old])
            .map(|(new, &old)| (all[old].name.clone(), (new, all[old].ty)))
            .collect();
        (data, survivors[declared..].iter().map(|&index| all[index].clone()).collect())
    }

    pub fn compiler<'c>(&'c self, parameters: &'c [Parameter]) -> Compiler<'c> {
        let divides_exactly = self.dialect == Dialect::JavaScript;
        Compiler {
            symbols: self.symbols,
            variables: &self.variables,
            states: &self.states,
            parameters,
            divides_exactly,
        }
    }

    pub fn variable(&self, name: &str) -> Option<(usize, Type)> {
        self.variables.get(name).copied()
    }

    /// One of the parts that a guard joins, unless it is for the tester to arrange.
    pub fn atom(&self, term: &Term, parameters: &[Parameter]) -> Option<Expr> {
        let expr = self.compiler(parameters).condition(term)?;
        let (mut reads, mut varies) = (false, false);
        expr.visit(&mut |part| match part {
            Expr::Variable(index) => (reads, varies) = (true, varies || self.changes[*index]),
            Expr::Parameter(_) | Expr::Active(_) => varies = true,
            _ => {}
        });
        (varies || !reads || self.dialect == Dialect::JavaScript).then_some(expr)
    }

    fn indices(&self, term: &Term) -> Vec<usize> {
        term.names().into_iter().filter_map(|name| Some(self.variable(name)?.0)).collect()
    }

    fn flow(&mut self, all: &[Variable], code: &[Code]) -> Flow {
        let mut flow = Flow::default();
        for Code { actions, parameters, .. } in code {
            for whole in *actions {
                // An `if` is run whole or not at all, so its variables share one fate.
                let (mut written, mut read, mut computable) = (Vec::new(), Vec::new(), true);
                let compiler = self.compiler(parameters);
                let mut changed = Vec::new();
                whole.visit(&mut |action| {
                    read.extend(action.terms().iter().flat_map(|term| self.indices(term)));
                    match &action.kind {
                        Act::Assign(name, value) => {
                            let Some((index, ty)) = self.variable(name) else { return };
                            let value = compiler.typed(value, ty);
                            computable &= value.is_some();
                            written.push(index);
                            if value != Some(Expr::Literal(ty, all[index].initial)) {
                                changed.push(index);
                            }
                        }
                        Act::If(condition, ..) => {
                            computable &= compiler.condition(condition).is_some()
                        }
                        Act::Prose => {
                            let names = action.assigned_in_prose().into_iter();
                            for (index, _) in names.filter_map(|name| self.variable(name)) {
                                written.push(index);
                                computable = false;
                            }
                        }
                        Act::Call(..) => {}
                    }
                });
                changed.into_iter().for_each(|index| self.changes[index] = true);
                let Some(&first) = written.first() else { continue };
                flow.uncomputable.extend((!computable).then_some(first));
                flow.reads
                    .extend(written.iter().flat_map(|&other| [(first, other), (other, first)]));
                flow.reads.extend(read.into_iter().map(|other| (first, other)));
            }
        }
        flow
    }

    fn read_by_guards(&self, code: &[Code]) -> Vec<usize> {
        let mut read = Vec::new();
        for Code { guard, actions, parameters } in code {
            let atoms = guard.iter().flat_map(|guard| guard.atoms());
            read.extend(
                atoms
                    .filter(|atom| self.atom(atom, parameters).is_some())
                    .flat_map(|a| self.indices(a)),
            );
            for action in *actions {
                action.visit(&mut |action| match &action.kind {
                    Act::If(condition, ..) => read.extend(self.indices(condition)),
                    Act::Call(name, args) if name.contains('.') => {
                        read.extend(args.iter().flat_map(|a| self.indices(a)))
                    }
                    _ => {}
                });
            }
        }
        read
    }
}

#[derive(Default)]
struct Flow {
    /// Pairs of a variable and one that its value depends on.
    reads: Vec<(usize, usize)>,
    uncomputable: Vec<usize>,
}

/// Marks the starts, and all that the edges lead to from them.
fn spread(
    mut open: Vec<usize>,
    edges: impl Iterator<Item = (usize, usize)>,
    count: usize,
) -> Vec<bool> {
    let mut next = vec![Vec::new(); count];
    edges.for_each(|(from, to)| next[from].push(to));
    let mut marked = vec![false; count];
    while let Some(index) = open.pop() {
        marked[index] = true;
        open.append(&mut next[index]);
    }
    marked
}

/// The declared variables, and then each assigned name with the type of what it is given.
fn candidates(component: &Component, code: &[Code], symbols: &Symbols) -> Vec<Variable> {
    let mut types: IndexMap<&str, Option<Type>, FxBuildHasher> =
        component.variables.iter().map(|variable| (&*variable.name, Some(variable.ty))).collect();
    let mut copies = Vec::new();
    for Code { actions, parameters, .. } in code {
        for action in *actions {
            action.visit(&mut |action| {
                let Act::Assign(name, value) = &action.kind else { return };
                let ty = match &value.kind {
                    Kind::Name(other) => {
                        copies.push((name, other));
                        let parameter =
                            parameters.iter().find(|parameter| parameter.name == *other);
                        parameter.map(|parameter| parameter.ty).or_else(|| symbols.type_of(other))
                    }
                    Kind::Text(_) => Some(symbols.text_type()),
                    Kind::Bool(_) | Kind::Unary(UnaryOp::Not, _) => Some(Type::Bool),
                    Kind::Binary(op, ..) if op.is_comparison() => Some(Type::Bool),
                    Kind::Binary(BinaryOp::And | BinaryOp::Or, ..) => Some(Type::Bool),
                    _ => Some(Type::Int),
                };
                let known = types.entry(name).or_default();
                *known = known.or(ty);
            });
        }
    }
    let mut same = UnionFind::new(types.len());
    for (one, other) in copies {
        if let Some((one, other)) = types.get_index_of(&**one).zip(types.get_index_of(&**other)) {
            same.union(one, other);
        }
    }
    let mut shared = vec![None; types.len()];
    for (index, ty) in types.values().enumerate() {
        shared[same.find(index)] = shared[same.find(index)].or(*ty);
    }
    let inferred =
        types.iter().enumerate().skip(component.variables.len()).map(|(index, (name, ty))| {
            Variable {
                name: (*name).to_owned(),
                ty: ty.or(shared[same.find(index)]).unwrap_or(Type::Int),
                initial: 0,
            }
        });
    component.variables.iter().cloned().chain(inferred).collect()
}
