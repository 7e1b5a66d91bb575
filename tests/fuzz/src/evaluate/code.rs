//! Flattens statements into jumps, so that a work-item can pause anywhere and `goto` needs no special care.

use std::collections::HashMap;

use super::{Fault, Problem};
use crate::ast::*;

pub struct Code<'a> {
    pub steps: Vec<Step<'a>>,
    /// Where each function starts.
    pub entries: Vec<usize>,
}

pub struct Step<'a> {
    pub action: Action<'a>,
    /// The number of the statement that this comes from.
    pub statement: usize,
    /// The widest meeting that this step is, calls, or repeats by jumping back.
    pub meets: Spread,
}

pub enum Action<'a> {
    Do(&'a Stmt),
    /// A barrier or a collective function.
    Meet(&'a Stmt),
    Jump(usize),
    JumpUnless(&'a Expr, usize),
    JumpIfEqual(&'a Expr, i128, usize),
    Call(usize, &'a [Expr]),
    /// Copies a function's result to a place.
    Receive(&'a Expr, usize),
    Return(Option<(usize, &'a Expr)>),
}

struct Flattener<'a> {
    program: &'a Program,
    steps: Vec<Step<'a>>,
    /// The step that each mark stands before. Jumps name marks until the end.
    marks: Vec<Option<usize>>,
    labels: HashMap<usize, usize>,
    function_meets: Vec<Spread>,
    statements: usize,
}

#[derive(Clone, Copy, Default)]
struct Exits {
    on_break: Option<usize>,
    on_continue: Option<usize>,
    result: Option<usize>,
}

pub fn flatten(program: &Program) -> Result<Code<'_>, Fault> {
    let mut flattener = Flattener {
        program,
        steps: Vec::new(),
        marks: Vec::new(),
        labels: HashMap::new(),
        function_meets: Vec::new(),
        statements: 0,
    };
    let mut entries = Vec::new();
    for function in &program.functions {
        let entry = flattener.steps.len();
        flattener.block(&function.body, Exits { result: function.result, ..Exits::default() });
        flattener.steps.push(Step { action: Action::Return(None), statement: 0, meets: Spread::Item });
        flattener.function_meets.push(widest(&flattener.steps[entry..]));
        entries.push(entry);
    }
    let Flattener { mut steps, marks, .. } = flattener;
    for position in 0..steps.len() {
        let Step { action, statement, .. } = &mut steps[position];
        if let Action::Jump(to) | Action::JumpUnless(_, to) | Action::JumpIfEqual(_, _, to) = action {
            *to = marks[*to].ok_or(Fault { problem: Problem::Malformed, statement: *statement })?;
            let start = position.min(*to);
            steps[position].meets = widest(&steps[start..position]);
        }
    }
    Ok(Code { steps, entries })
}

fn widest(steps: &[Step]) -> Spread {
    steps.iter().fold(Spread::Item, |widest, step| widest.min(step.meets))
}

impl<'a> Flattener<'a> {
    fn mark(&mut self) -> usize {
        self.marks.push(None);
        self.marks.len() - 1
    }

    fn place(&mut self, mark: usize) {
        self.marks[mark] = Some(self.steps.len());
    }

    fn label(&mut self, label: usize) -> usize {
        let fresh = self.mark();
        *self.labels.entry(label).or_insert(fresh)
    }

    fn block(&mut self, statements: &'a [Stmt], exits: Exits) {
        statements.iter().for_each(|statement| self.statement(statement, exits));
    }

    fn statement(&mut self, statement: &'a Stmt, exits: Exits) {
        let Stmt { kind, target, args, bodies } = statement;
        target.iter().chain(args).for_each(Expr::clear_guards);
        let number = self.statements;
        self.statements += 1;
        let meets = match kind {
            Kind::Barrier { .. } => Spread::WorkGroup,
            Kind::Collective(scope, _) => *scope,
            Kind::Call(callee) => self.function_meets[*callee],
            _ => Spread::Item,
        };
        let emit = |this: &mut Self, action| this.steps.push(Step { action, statement: number, meets });
        let [start, middle, end] = [(); 3].map(|()| self.mark());
        self.place(start);
        match kind {
            Kind::Assign | Kind::Atomic { .. } | Kind::Ticket => emit(self, Action::Do(statement)),
            Kind::Barrier { .. } | Kind::Collective(..) => emit(self, Action::Meet(statement)),
            Kind::If => {
                emit(self, Action::JumpUnless(&args[0], middle));
                self.block(&bodies[0], exits);
                emit(self, Action::Jump(end));
                self.place(middle);
                self.block(&bodies[1], exits);
            }
            Kind::For | Kind::DoWhile => {
                if *kind == Kind::For {
                    emit(self, Action::JumpUnless(&args[0], end));
                }
                self.block(&bodies[0], Exits { on_break: Some(end), on_continue: Some(middle), ..exits });
                self.place(middle);
                match kind {
                    Kind::For => self.block(&bodies[1], exits),
                    _ => emit(self, Action::JumpUnless(&args[0], end)),
                }
                emit(self, Action::Jump(start));
            }
            Kind::Switch(labels) => {
                let marks: Vec<_> = labels.iter().map(|_| self.mark()).collect();
                let mut otherwise = end;
                for (label, &mark) in labels.iter().zip(&marks) {
                    match label {
                        Some(value) => emit(self, Action::JumpIfEqual(&args[0], *value, mark)),
                        None => otherwise = mark,
                    }
                }
                emit(self, Action::Jump(otherwise));
                for (body, mark) in bodies.iter().zip(marks) {
                    self.place(mark);
                    self.block(body, Exits { on_break: Some(end), ..exits });
                }
            }
            // `middle` is never placed here, so a stray exit is reported as a missing label is.
            Kind::Break => emit(self, Action::Jump(exits.on_break.unwrap_or(middle))),
            Kind::Continue => emit(self, Action::Jump(exits.on_continue.unwrap_or(middle))),
            Kind::Return => emit(self, Action::Return(exits.result.zip(args.first()))),
            Kind::Label(label) => {
                let mark = self.label(*label);
                self.place(mark);
            }
            Kind::Goto(label) => {
                let mark = self.label(*label);
                emit(self, Action::Jump(mark));
            }
            Kind::Call(callee) => {
                emit(self, Action::Call(*callee, args));
                if let Some((target, result)) = target.as_ref().zip(self.program.functions[*callee].result) {
                    emit(self, Action::Receive(target, result));
                }
            }
        }
        self.place(end);
    }
}
