//! The code that people write on arrows: the common core of JavaScript, C, Java and OCL.

mod compile;
mod lexer;
mod parser;

pub use compile::{Compiler, Symbols, TEXT_ENUM};

use super::label::pieces;
use crate::{BinaryOp, UnaryOp};

/// An expression, with the text that it was read from.
#[derive(Clone, Debug)]
pub struct Term<'a> {
    pub kind: Kind<'a>,
    pub text: &'a str,
    height: usize,
}

#[derive(Clone, Debug)]
pub enum Kind<'a> {
    Int(i64),
    Bool(bool),
    Text(String),
    /// With its dots: `global.count`.
    Name(String),
    Call(String, Vec<Term<'a>>),
    Unary(UnaryOp, Box<Term<'a>>),
    Binary(BinaryOp, Box<Term<'a>>, Box<Term<'a>>),
    Prose,
}

/// A statement, with the text that it was read from.
#[derive(Debug)]
pub struct Action<'a> {
    pub kind: Act<'a>,
    pub text: &'a str,
}

#[derive(Debug)]
pub enum Act<'a> {
    Assign(String, Term<'a>),
    Call(String, Vec<Term<'a>>),
    If(Term<'a>, Vec<Action<'a>>, Vec<Action<'a>>),
    Prose,
}

impl<'a> Term<'a> {
    fn new(kind: Kind<'a>, text: &'a str) -> Self {
        let height = 1 + match &kind {
            Kind::Unary(_, operand) => operand.height,
            Kind::Binary(_, left, right) => left.height.max(right.height),
            Kind::Call(_, args) => args.iter().map(|arg| arg.height).max().unwrap_or(0),
            _ => 0,
        };
        Self { kind, text, height }
    }

    fn binary(op: BinaryOp, left: Self, right: Self, text: &'a str) -> Self {
        Self::new(Kind::Binary(op, Box::new(left), Box::new(right)), text)
    }

    pub fn visit<'t>(&'t self, visitor: &mut impl FnMut(&'t Self)) {
        visitor(self);
        match &self.kind {
            Kind::Unary(_, operand) => operand.visit(visitor),
            Kind::Binary(_, left, right) => {
                [left, right].iter().for_each(|side| side.visit(visitor))
            }
            Kind::Call(_, args) => args.iter().for_each(|arg| arg.visit(visitor)),
            _ => {}
        }
    }

    pub fn rename(&mut self, rename: &impl Fn(&mut String)) {
        match &mut self.kind {
            Kind::Name(name) => rename(name),
            Kind::Unary(_, operand) => operand.rename(rename),
            Kind::Binary(_, left, right) => {
                [left, right].into_iter().for_each(|side| side.rename(rename))
            }
            Kind::Call(_, args) => args.iter_mut().for_each(|arg| arg.rename(rename)),
            _ => {}
        }
    }

    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.visit(&mut |term| {
            if let Kind::Name(name) = &term.kind {
                names.push(name.as_str());
            }
        });
        names
    }

    /// The parts that `&&`, `||` and `!` join.
    pub fn atoms(&self) -> Vec<&Self> {
        match &self.kind {
            Kind::Unary(UnaryOp::Not, operand) => operand.atoms(),
            Kind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                [left.atoms(), right.atoms()].concat()
            }
            _ => vec![self],
        }
    }
}

impl Action<'_> {
    pub fn visit<'t>(&'t self, visitor: &mut impl FnMut(&'t Self)) {
        visitor(self);
        if let Act::If(_, then, otherwise) = &self.kind {
            then.iter().chain(otherwise).for_each(|action| action.visit(visitor));
        }
    }

    pub fn rename(&mut self, rename: &impl Fn(&mut String)) {
        match &mut self.kind {
            Act::Assign(name, value) => {
                rename(name);
                value.rename(rename);
            }
            Act::If(condition, then, otherwise) => {
                condition.rename(rename);
                then.iter_mut().chain(otherwise).for_each(|action| action.rename(rename));
            }
            Act::Call(..) | Act::Prose => {}
        }
    }

    /// The names that stand as if assigned in text that could not be read as code, without `self.`.
    pub fn assigned_in_prose(&self) -> Vec<&str> {
        const CHANGES: [&str; 11] =
            [":=", "+=", "-=", "*=", "/=", "%=", "|=", "&=", "^=", "++", "--"];
        let text = if matches!(self.kind, Act::Prose) { self.text } else { "" };
        let in_name = |c| "$.".contains(c) || unicode_ident::is_xid_continue(c);
        let (mut names, mut start) = (Vec::new(), 0);
        for piece in text.split_inclusive(|c| !in_name(c)) {
            let name = piece.trim_end_matches(|c| !in_name(c));
            let (before, after) = (&text[..start], &text[start + name.len()..]);
            start += piece.len();
            if name.is_empty() {
                continue;
            }
            let after = after.trim_start();
            if CHANGES.iter().any(|change| after.starts_with(change))
                || after.starts_with('=') && !after.starts_with("==")
                || before.ends_with("++")
                || before.ends_with("--")
            {
                names.push(name.trim_start_matches("self.").trim_start_matches("this."));
            }
        }
        names
    }

    /// The action's own terms, without those of nested actions.
    pub fn terms(&self) -> &[Term<'_>] {
        match &self.kind {
            Act::Assign(_, term) | Act::If(term, ..) => std::slice::from_ref(term),
            Act::Call(_, args) => args,
            Act::Prose => &[],
        }
    }
}

/// Reads a guard. What is not code between its `&&` and `||` is prose.
pub fn guard(text: &str) -> Term<'_> {
    const JOINED: usize = 16;
    fn joined<'a>(text: &'a str, levels: &[(&'static str, BinaryOp)]) -> Term<'a> {
        if let Some(term) = parser::term(text) {
            return term;
        }
        let Some((&(symbol, op), tighter)) = levels.split_first() else {
            let negated = ["!", "not ", "NOT ", "¬"].iter().find_map(|not| text.strip_prefix(not));
            return match negated.map(str::trim).filter(|rest| !rest.is_empty()) {
                Some(rest) => Term::new(
                    Kind::Unary(UnaryOp::Not, Box::new(Term::new(Kind::Prose, rest))),
                    text,
                ),
                None => Term::new(Kind::Prose, text),
            };
        };
        let parts = pieces(text, symbol);
        if parts.len() > JOINED || parts.contains(&"") {
            return Term::new(Kind::Prose, text);
        }
        let terms = parts.into_iter().map(|part| joined(part, tighter));
        terms.reduce(|left, right| Term::binary(op, left, right, text)).expect("a text has a piece")
    }
    joined(text.trim().trim_end_matches(';'), &[("||", BinaryOp::Or), ("&&", BinaryOp::And)])
}

/// Reads an effect. What is not code between its `;` is prose.
pub fn effect(text: &str) -> Vec<Action<'_>> {
    parser::actions(text).unwrap_or_else(|| {
        let piece =
            |text| parser::actions(text).unwrap_or_else(|| vec![Action { kind: Act::Prose, text }]);
        pieces(text, ";").into_iter().flat_map(piece).collect()
    })
}
