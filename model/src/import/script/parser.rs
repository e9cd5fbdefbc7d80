//! Recursive descent over code. It reports no errors: what it cannot read is not code.

use std::ops::Range;

use super::lexer::{Token, tokens};
use super::{Act, Action, Kind, Term};
use crate::limits::MAX_DEPTH;
use crate::{BinaryOp, UnaryOp, sm};

/// Leaves room for what compiling adds to a tree.
const MAX_HEIGHT: usize = MAX_DEPTH / 2;

pub fn term(text: &str) -> Option<Term<'_>> {
    let mut parser = Parser::new(text, true)?;
    parser.operand(0).filter(|_| parser.peek().is_none())
}

pub fn actions(text: &str) -> Option<Vec<Action<'_>>> {
    let mut parser = Parser::new(text, false)?;
    parser.actions().filter(|_| parser.peek().is_none())
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    next: usize,
    depth: usize,
    /// In a guard, as in OCL, a single `=` compares.
    in_guard: bool,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, in_guard: bool) -> Option<Self> {
        Some(Self { text, tokens: tokens(text)?, next: 0, depth: 0, in_guard })
    }

    fn peek(&self) -> Option<&Token<'a>> {
        self.tokens.get(self.next).map(|(token, _)| token)
    }

    fn take(&mut self) -> Option<Token<'a>> {
        let token = self.peek()?.clone();
        self.next += 1;
        Some(token)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let found =
            matches!(self.peek(), Some(Token::Symbol(text) | Token::Word(text)) if *text == wanted);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, wanted: &str) -> Option<()> {
        self.eat(wanted).then_some(())
    }

    /// The text from token `first` to the last one taken.
    fn since(&self, first: usize) -> &'a str {
        &self.text[self.tokens[first].1.start..self.tokens[self.next - 1].1.end]
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parsed = if self.depth <= MAX_HEIGHT { parse(self) } else { None };
        self.depth -= 1;
        parsed
    }

    /// A term whose operators all bind more tightly than `binding`.
    fn operand(&mut self, binding: u8) -> Option<Term<'a>> {
        let first = self.next;
        let mut left = self.nested(Self::primary)?;
        while let Some(&Token::Symbol(symbol)) = self.peek() {
            let symbol = if symbol == "=" && self.in_guard { "==" } else { symbol };
            let found = sm::OPERATORS.iter().find(|row| row.1 == symbol && row.2 > binding);
            let Some(&(op, _, tighter)) = found else { break };
            self.next += 1;
            let right = self.nested(|parser| parser.operand(tighter))?;
            left = Some(Term::binary(op, left, right, self.since(first)))
                .filter(|t| t.height <= MAX_HEIGHT)?;
        }
        Some(left).filter(|term| term.height <= MAX_HEIGHT)
    }

    fn primary(&mut self) -> Option<Term<'a>> {
        let first = self.next;
        let kind = match self.take()? {
            Token::Int(value) => Kind::Int(value),
            Token::Text(text) => Kind::Text(text),
            Token::Word(word) if word.eq_ignore_ascii_case("true") => Kind::Bool(true),
            Token::Word(word) if word.eq_ignore_ascii_case("false") => Kind::Bool(false),
            Token::Word(word) => {
                let name = self.path(word)?;
                if self.eat("(") { Kind::Call(name, self.arguments()?) } else { Kind::Name(name) }
            }
            Token::Symbol("(") => {
                let inner = self.operand(0)?;
                return self.expect(")").map(|()| inner);
            }
            Token::Symbol("!") => {
                // The word `not` takes a whole comparison, where `!` takes one value.
                let binding = if self.since(first) == "!" { u8::MAX } else { 2 };
                Kind::Unary(UnaryOp::Not, Box::new(self.operand(binding)?))
            }
            Token::Symbol("-") => match self.operand(u8::MAX)? {
                Term { kind: Kind::Int(value), .. } => Kind::Int(value.checked_neg()?),
                operand => Kind::Unary(UnaryOp::Negate, Box::new(operand)),
            },
            Token::Symbol(_) => return None,
        };
        Some(Term::new(kind, self.since(first)))
    }

    /// `a.b` or `a["b"]`, without a leading `this` or `self`.
    fn path(&mut self, first: &str) -> Option<String> {
        let mut parts = vec![first.to_owned()];
        loop {
            if self.eat(".") {
                let Token::Word(word) = self.take()? else { return None };
                parts.push(word.to_owned());
            } else if self.eat("[") {
                let Token::Text(text) = self.take()? else { return None };
                parts.push(text);
                self.expect("]")?;
            } else {
                let skipped = parts.len() > 1 && matches!(first, "this" | "self");
                return Some(parts[usize::from(skipped)..].join("."));
            }
        }
    }

    fn arguments(&mut self) -> Option<Vec<Term<'a>>> {
        let mut args = Vec::new();
        while !self.eat(")") {
            if !args.is_empty() {
                self.expect(",")?;
            }
            args.push(self.operand(0)?);
        }
        Some(args)
    }

    fn actions(&mut self) -> Option<Vec<Action<'a>>> {
        let mut actions = Vec::new();
        loop {
            while self.eat(";") || self.eat(",") {}
            if matches!(self.peek(), None | Some(Token::Symbol("}"))) {
                return Some(actions);
            }
            actions.extend(self.nested(Self::action)?);
            let (last, end) = &self.tokens[self.next - 1];
            let ended = self.tokens.get(self.next).is_none_or(|(next, start)| {
                matches!(next, Token::Symbol(";" | "," | "}"))
                    || matches!(last, Token::Symbol(";" | "}"))
                    || self.text[end.end..start.start].contains('\n')
            });
            ended.then_some(())?;
        }
    }

    fn action(&mut self) -> Option<Vec<Action<'a>>> {
        let first = self.next;
        if self.eat("{") {
            let actions = self.actions()?;
            return self.expect("}").map(|()| actions);
        }
        let kind = if self.eat("if") {
            let condition = self.operand(0)?;
            let then = self.nested(Self::action)?;
            self.eat(";");
            let otherwise = if self.eat("else") { self.nested(Self::action)? } else { Vec::new() };
            Act::If(condition, then, otherwise)
        } else {
            self.simple_action()?
        };
        Some(vec![Action { kind, text: self.since(first) }])
    }

    fn simple_action(&mut self) -> Option<Act<'a>> {
        let first = self.next;
        if let Some((Token::Word(_), _)) = self.tokens.get(first + 1) {
            ["var", "let", "const", "send", "^"].iter().any(|word| self.eat(word));
        }
        let prefix = ["++", "--"].into_iter().find(|symbol| self.eat(symbol));
        let target = self.primary()?;
        let name = match &target.kind {
            Kind::Call(name, args) if prefix.is_none() => {
                return Some(Act::Call(name.clone(), args.clone()));
            }
            Kind::Name(name) => name.clone(),
            _ => return None,
        };
        let Token::Symbol(symbol) = prefix.map(Token::Symbol).or_else(|| self.take())? else {
            return None;
        };
        let op = match symbol {
            "=" => return self.assignment(name, first),
            "++" | "+=" => BinaryOp::Add,
            "--" | "-=" => BinaryOp::Sub,
            "*=" => BinaryOp::Mul,
            "/=" => BinaryOp::Div,
            "%=" => BinaryOp::Rem,
            _ => return None,
        };
        let change =
            if symbol.ends_with('=') { self.operand(0)? } else { Term::new(Kind::Int(1), "1") };
        Some(Act::Assign(name, Term::binary(op, target, change, self.since(first))))
    }

    /// What follows `name =`. A value that is a choice between two becomes an `if`.
    fn assignment(&mut self, name: String, first: usize) -> Option<Act<'a>> {
        let is_ocl = self.eat("if");
        self.in_guard = is_ocl;
        let value = self.operand(0)?;
        self.in_guard = false;
        let (condition, branches) = if is_ocl {
            let mut branch = |opening| {
                self.expect(opening)?;
                self.nested(|parser| parser.assignment(name.clone(), first))
            };
            let branches = [branch("then")?, branch("else")?];
            self.expect("endif")?;
            (value, branches)
        } else if self.eat("?") {
            let then = self.nested(|parser| parser.assignment(name.clone(), first))?;
            self.expect(":")?;
            (value, [then, self.nested(|parser| parser.assignment(name, first))?])
        } else if let Kind::Call(function, args) = &value.kind
            && let ("Math.min" | "Math.max" | "min" | "max", [one, other]) =
                (&**function, &args[..])
        {
            let op = if function.ends_with("min") { BinaryOp::Lt } else { BinaryOp::Gt };
            let condition = Term::binary(op, one.clone(), other.clone(), value.text);
            (condition, [one, other].map(|chosen| Act::Assign(name.clone(), chosen.clone())))
        } else {
            return Some(Act::Assign(name, value));
        };
        let [then, otherwise] = branches.map(|kind| vec![Action { kind, text: self.since(first) }]);
        Some(Act::If(condition, then, otherwise))
    }
}
