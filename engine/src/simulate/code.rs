//! Compiles a program into flat arrays over one register file.
//!
//! The registers are the configuration's slots, then the arguments of the call being delivered,
//! then constants and temporaries. No temporary is live across a call.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use statemill_model::{BinaryOp, UnaryOp};

use crate::program::{self, Action, NONE, Patch, Program, Term};

pub(super) type Register = u32;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

/// `a + factor × b`, which covers plain values, sums and differences without a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Sum {
    pub a: Register,
    pub b: Register,
    pub factor: i32,
}

/// One conjunct of a guard: after `prepare` has run, is the value within the bounds?
#[derive(Clone, Copy, Debug)]
pub(super) struct RangeTest {
    pub prepare: Span,
    pub value: Sum,
    pub low: Register,
    pub high: Register,
    pub inside: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    Set(Register, Sum),
    Binary {
        op: BinaryOp,
        to: Register,
        left: Register,
        right: Register,
    },
    Table {
        to: Register,
        base: u32,
        index: Register,
    },
    /// Goes to `to` if the register's truth is `when`.
    Jump {
        on: Register,
        when: bool,
        to: u32,
    },
    Hit(Sum),
    Show {
        machine: u32,
        symbol: u32,
    },
    Call {
        door: Door,
        args: Register,
        count: u32,
    },
}

/// Where a call enters a machine.
#[derive(Clone, Copy, Debug)]
pub(super) struct Door {
    pub machine: u32,
    pub slot: Register,
    pub column: u32,
    pub settle_column: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rule {
    pub guard: Span,
    pub effect: Span,
    pub entry: Span,
    pub post: u32,
    pub shows: u32,
    /// The next candidate of the cell, or 0.
    pub next: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Lengths {
    registers: usize,
    rules: usize,
    tests: usize,
    instructions: usize,
    guards: usize,
    blocks: usize,
}

/// A compiled program.
#[derive(Debug)]
pub struct Code {
    /// The first candidate of each cell, or 0.
    pub(super) table: Vec<u32>,
    pub(super) rules: Vec<Rule>,
    pub(super) tests: Vec<RangeTest>,
    pub(super) instructions: Vec<Instruction>,
    pub(super) entries: Vec<i64>,
    pub(super) registers: Vec<i64>,
    pub(super) doors: Vec<Door>,
    pub(super) start: Span,
    pub(super) slots: usize,
    pub(super) arity: usize,
    /// Where each table begins in `entries`, by its address: many transitions share one. Holding
    /// it keeps that address its own.
    tables: FxHashMap<usize, (u32, Arc<[i64]>)>,
    guards: Vec<Span>,
    blocks: Vec<Span>,
    unpatched: (Lengths, Span),
    overwritten: Vec<(usize, u32)>,
}

impl Code {
    pub(crate) fn new(program: &Program) -> Self {
        let mut registers: Vec<i64> = program.slots.iter().map(|slot| slot.initial).collect();
        // The arguments, and then the zero that `Code::zero` names.
        registers.resize(program.slots.len() + program.arity + 1, 0);
        let mut code = Self {
            table: vec![0; program.cell_count],
            rules: vec![Rule::default()],
            tests: Vec::new(),
            instructions: Vec::new(),
            entries: Vec::new(),
            registers,
            doors: program.ports.iter().map(|p| door(program, p.machine, Some(p.op))).collect(),
            start: Span::default(),
            slots: program.slots.len(),
            arity: program.arity,
            tables: FxHashMap::default(),
            guards: Vec::new(),
            blocks: Vec::new(),
            unpatched: Default::default(),
            overwritten: Vec::new(),
        };
        code.add_pieces(program, &program.guards, &program.blocks);
        let mut cells: Vec<_> = program.cells.iter().map(|(&cell, at)| (at.start, cell)).collect();
        cells.sort_unstable();
        for (_, cell) in cells {
            code.table[cell] = code.link(program.cell(cell));
        }
        code.start = code.block(program, &program.start);
        let lengths = Lengths {
            registers: code.registers.len(),
            rules: code.rules.len(),
            tests: code.tests.len(),
            instructions: code.instructions.len(),
            guards: code.guards.len(),
            blocks: code.blocks.len(),
        };
        code.unpatched = (lengths, code.start);
        code
    }

    /// Replaces any earlier patch with this one. Returns the first register that is the patch's own.
    #[inline]
    pub(super) fn apply(&mut self, program: &Program, patch: &Patch) -> usize {
        let (lengths, start) = self.unpatched;
        for (cell, first) in self.overwritten.drain(..) {
            self.table[cell] = first;
        }
        self.registers.truncate(lengths.registers);
        self.rules.truncate(lengths.rules);
        self.tests.truncate(lengths.tests);
        self.instructions.truncate(lengths.instructions);
        self.guards.truncate(lengths.guards);
        self.blocks.truncate(lengths.blocks);

        self.add_pieces(program, &patch.guards, &patch.blocks);
        for (cell, rules) in &patch.cells {
            self.overwritten.push((*cell, self.table[*cell]));
            self.table[*cell] = self.link(rules);
        }
        self.start = patch.start.as_ref().map_or(start, |start| self.block(program, start));
        lengths.registers
    }

    #[inline]
    fn add_pieces(&mut self, program: &Program, guards: &[Term], blocks: &[Vec<Action>]) {
        for guard in guards {
            let start = self.tests.len();
            self.conjunct(guard, start);
            self.guards.push(Span { start: start as u32, end: self.tests.len() as u32 });
        }
        for block in blocks {
            let block = self.block(program, block);
            self.blocks.push(block);
        }
    }

    #[inline]
    fn link(&mut self, rules: &[program::Rule]) -> u32 {
        let first = self.rules.len() as u32;
        let piece = |pieces: &[Span], at: u32| match at {
            NONE => Span::default(),
            _ => pieces[at as usize],
        };
        for (at, rule) in rules.iter().enumerate() {
            self.rules.push(Rule {
                guard: piece(&self.guards, rule.guard),
                effect: piece(&self.blocks, rule.effect),
                entry: piece(&self.blocks, rule.entry),
                post: rule.post,
                shows: rule.shows,
                next: if at + 1 < rules.len() { first + at as u32 + 1 } else { 0 },
            });
        }
        if rules.is_empty() { 0 } else { first }
    }

    fn zero(&self) -> Register {
        (self.slots + self.arity) as Register
    }

    fn register(&mut self, value: i64) -> Register {
        self.registers.push(value);
        self.registers.len() as Register - 1
    }

    fn here(&self) -> u32 {
        self.instructions.len() as u32
    }

    /// Appends the tests of a guard whose tests begin at `first`.
    fn conjunct(&mut self, term: &Term, first: usize) {
        use BinaryOp::{And, Eq, Ge, Gt, Le, Lt, Ne};
        let start = self.here();
        let (op, left, right) = match term {
            Term::Binary(And, left, right) => {
                self.conjunct(left, first);
                return self.conjunct(right, first);
            }
            Term::Binary(op, left, right) if op.is_comparison() => (*op, &**left, &**right),
            Term::Unary(UnaryOp::Not, operand) => (Eq, &**operand, &Term::Const(0)),
            _ => (Ne, term, &Term::Const(0)),
        };
        let value = self.sum(left);
        let constant = match (op, right) {
            (Eq, &Term::Const(c)) => Some((c, c)),
            (Le, &Term::Const(c)) => Some((i64::MIN, c)),
            (Ge, &Term::Const(c)) => Some((c, i64::MAX)),
            (Lt, &Term::Const(c)) => c.checked_sub(1).map(|c| (i64::MIN, c)),
            (Gt, &Term::Const(c)) => c.checked_add(1).map(|c| (c, i64::MAX)),
            _ => None,
        };
        let (low, high, inside) = if let Some((low, high)) = constant {
            if let Some(&last) = self.tests[first..].last()
                && (last.value, last.inside) == (value, true)
                && last.prepare.start == last.prepare.end
                && last.low.min(last.high) > self.zero()
            {
                // Both bounds are this test's own constants, so they can be narrowed in place.
                let [old_low, old_high] = [last.low, last.high].map(|r| r as usize);
                self.registers[old_low] = self.registers[old_low].max(low);
                self.registers[old_high] = self.registers[old_high].min(high);
                return;
            }
            (self.register(low), self.register(high), true)
        } else {
            let bound = self.value(right);
            match op {
                Eq | Ne => (bound, bound, op == Eq),
                Le | Gt => (self.register(i64::MIN), bound, op == Le),
                _ => (bound, self.register(i64::MAX), op == Ge),
            }
        };
        let prepare = Span { start, end: self.here() };
        self.tests.push(RangeTest { prepare, value, low, high, inside });
    }

    fn sum(&mut self, term: &Term) -> Sum {
        match term {
            Term::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) => {
                let factor = if *op == BinaryOp::Add { 1 } else { -1 };
                Sum { a: self.value(left), b: self.value(right), factor }
            }
            Term::Unary(UnaryOp::Negate, operand) => {
                Sum { a: self.zero(), b: self.value(operand), factor: -1 }
            }
            _ => Sum { a: self.value(term), b: self.zero(), factor: 0 },
        }
    }

    /// A register that holds the term's value once the instructions so far have run.
    fn value(&mut self, term: &Term) -> Register {
        match *term {
            Term::Const(value) => self.register(value),
            Term::Slot(slot) => slot as Register,
            Term::Arg(index) => (self.slots + index) as Register,
            _ => {
                let to = self.register(0);
                self.compute(to, term);
                to
            }
        }
    }

    /// Writes `to` only once nothing more is read, since the term may read it.
    fn compute(&mut self, to: Register, term: &Term) {
        let instruction = match term {
            Term::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let result = self.register(0);
                self.compute(result, left);
                let skip = self.jump(result, *op == BinaryOp::Or);
                self.compute(result, right);
                self.land(skip);
                Instruction::Set(to, Sum { a: result, b: self.zero(), factor: 0 })
            }
            Term::Binary(op, left, right) if !matches!(op, BinaryOp::Add | BinaryOp::Sub) => {
                Instruction::Binary {
                    op: *op,
                    to,
                    left: self.value(left),
                    right: self.value(right),
                }
            }
            Term::Unary(UnaryOp::Not, operand) => {
                let left = self.value(operand);
                Instruction::Binary { op: BinaryOp::Eq, to, left, right: self.zero() }
            }
            Term::Table(entries, slot) => {
                let (base, _) = *self.tables.entry(entries.as_ptr().addr()).or_insert_with(|| {
                    self.entries.extend_from_slice(entries);
                    ((self.entries.len() - entries.len()) as u32, entries.clone())
                });
                Instruction::Table { to, base, index: *slot as Register }
            }
            _ => Instruction::Set(to, self.sum(term)),
        };
        self.instructions.push(instruction);
    }

    fn jump(&mut self, on: Register, when: bool) -> usize {
        self.instructions.push(Instruction::Jump { on, when, to: 0 });
        self.instructions.len() - 1
    }

    fn land(&mut self, jump: usize) {
        let here = self.here();
        if let Instruction::Jump { to, .. } = &mut self.instructions[jump] {
            *to = here;
        }
    }

    fn block(&mut self, program: &Program, block: &[Action]) -> Span {
        let start = self.here();
        block.iter().for_each(|action| self.action(program, action));
        Span { start, end: self.here() }
    }

    fn action(&mut self, program: &Program, action: &Action) {
        let instruction = match action {
            Action::Assign(slot, term) => return self.compute(*slot as Register, term),
            Action::If(condition, then, otherwise) => {
                let condition = self.value(condition);
                let mut open = self.jump(condition, false);
                self.block(program, then);
                if !otherwise.is_empty() {
                    let past = self.jump(self.zero(), false);
                    self.land(open);
                    self.block(program, otherwise);
                    open = past;
                }
                return self.land(open);
            }
            Action::Call { machine, op, args } => {
                let (first, count) = (self.registers.len() as Register, args.len() as u32);
                self.registers.resize((first + count) as usize, 0);
                (first..).zip(args).for_each(|(to, arg)| self.compute(to, arg));
                Instruction::Call { door: door(program, *machine, Some(*op)), args: first, count }
            }
            Action::Settle(machine) => {
                Instruction::Call { door: door(program, *machine, None), args: 0, count: 0 }
            }
            &Action::Show { machine, symbol } => {
                Instruction::Show { machine: machine as u32, symbol }
            }
            Action::Hit(term) => Instruction::Hit(self.sum(term)),
        };
        self.instructions.push(instruction);
    }
}

fn door(program: &Program, index: usize, trigger: Option<usize>) -> Door {
    let machine = &program.machines[index];
    Door {
        machine: index as u32,
        slot: machine.slot as Register,
        column: machine.column(trigger) as u32,
        settle_column: machine.column(None) as u32,
    }
}
