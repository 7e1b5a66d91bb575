//! The oracle: runs a program on the host, one work-item at a time, and refuses whatever is not well defined.

mod arithmetic;
mod code;
mod item;
mod memory;

use std::ops::Range;

use self::arithmetic::Lane;
use self::code::{Action, Code};
use self::item::{Item, Place, Position};
use self::memory::{Byte, Memory, encode};
use crate::ast::*;
use crate::case::{Argument, Grid};
use crate::types::Space;

/// Jumps back that one work-item may take.
const PATIENCE: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fault {
    pub problem: Problem,
    pub statement: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    Malformed,
    Race,
    OutOfBounds,
    Uninitialised,
    Unspecified,
    /// Only some work-items reach a barrier or a collective function.
    Divergence,
    Endless,
}

/// The contents of each buffer after the launch. Marks the expressions that need a guard.
pub fn evaluate(program: &Program) -> Result<Vec<Vec<Byte>>, Fault> {
    let code = code::flatten(program)?;
    let mut launch = Launch::new(program);
    for grid in program.launches() {
        launch.grid = grid;
        launch.memory.begin_launch();
        let counts = [0, 1, 2].map(|axis| grid.global[axis].div_ceil(grid.local[axis]));
        for linear in 0..counts.iter().product() {
            let group = [linear % counts[0], linear / counts[0] % counts[1], linear / counts[0] / counts[1]];
            launch.run_group(&code, group)?;
        }
    }
    Ok(launch.buffers.into_iter().map(|buffer| launch.memory.bytes[buffer].to_vec()).collect())
}

struct Launch<'a> {
    program: &'a Program,
    grid: Grid,
    memory: Memory,
    buffers: Vec<Range<usize>>,
    addresses: Vec<usize>,
    /// The kernel's parameters, as bytes.
    arguments: Vec<Vec<Byte>>,
    frames: Vec<usize>,
}

struct Thread {
    position: Position,
    /// The step that each active function is at. Empty once the kernel has returned.
    stack: Vec<usize>,
    /// Hashes of the turns taken in loops with meetings of the group, and of the sub-group.
    /// Work-items must meet in the same turn, not only at the same place.
    turns: [usize; 2],
    patience: usize,
}

impl<'a> Launch<'a> {
    fn new(program: &'a Program) -> Launch<'a> {
        let mut memory = Memory::default();
        let mut buffers = Vec::new();
        for buffer in &program.buffers {
            buffers.push(memory.bytes.len()..memory.bytes.len() + buffer.size);
            memory.bytes.extend(buffer.contents().into_iter().map(Some));
        }
        let local_start = memory.bytes.len();
        let arguments = program.arguments.iter().zip(&program.kernel().parameters).map(|(argument, &id)| {
            let object = match argument {
                Argument::Value(bytes) => return bytes.iter().copied().map(Some).collect(),
                Argument::Buffer(index, offset) => buffers[*index].start + offset..buffers[*index].end,
                Argument::Local(size) => memory.allocate(*size),
            };
            let ty = &program.variables[id].ty;
            let mut bytes = vec![None; ty.size()];
            encode(ty, &Place::start_of(object).pointer(), &mut bytes);
            bytes
        });
        let arguments = arguments.collect();
        let mut addresses = vec![0; program.variables.len()];
        let mut lay_out = |space, memory: &mut Memory| {
            for (address, variable) in addresses.iter_mut().zip(&program.variables) {
                if variable.space == space {
                    *address = memory.allocate(variable.ty.size()).start;
                }
            }
        };
        lay_out(Space::Local, &mut memory);
        memory.share(local_start);
        lay_out(Space::Constant, &mut memory);
        let mut frame = Memory::default();
        lay_out(Space::Private, &mut frame);
        let frames =
            (0..program.grid.local.iter().product()).map(|_| memory.allocate(frame.bytes.len()).start);
        Launch {
            program,
            grid: program.grid,
            frames: frames.collect(),
            memory,
            buffers,
            addresses,
            arguments,
        }
    }

    fn item(&mut self, position: Position) -> Item<'_> {
        self.memory.item = position.linear as u32;
        let frame = self.frames[position.linear];
        Item {
            program: self.program,
            grid: &self.grid,
            memory: &mut self.memory,
            addresses: &self.addresses,
            frame,
            position,
        }
    }

    fn start(&mut self, position: Position) -> Result<(), Problem> {
        let program = self.program;
        for (&id, bytes) in program.kernel().parameters.iter().zip(&self.arguments) {
            self.memory.bytes[self.frames[position.linear] + self.addresses[id]..][..bytes.len()]
                .copy_from_slice(bytes);
        }
        let is_table = |id: &usize| position.linear == 0 && program.variables[*id].space == Space::Constant;
        let tables = (0..program.variables.len()).filter(is_table);
        tables
            .chain(program.kernel().locals.iter().copied())
            .try_for_each(|id| self.item(position).declare(id))
    }

    fn run_group(&mut self, code: &Code, group: [usize; 3]) -> Result<(), Fault> {
        let grid = self.grid;
        let group_size =
            [0, 1, 2].map(|axis| grid.local[axis].min(grid.global[axis] - group[axis] * grid.local[axis]));
        self.memory.begin_group();
        let mut threads = Vec::new();
        for linear in 0..group_size.iter().product() {
            let position = Position { group, group_size, linear };
            self.start(position).expect("initial values are constants");
            let stack = vec![code.entries[code.entries.len() - 1]];
            threads.push(Thread { position, stack, turns: [0; 2], patience: PATIENCE });
        }
        loop {
            for thread in &mut threads {
                self.advance(code, thread)?;
            }
            let mut met = false;
            for sub_group in threads.chunks_mut(self.program.sub_group_size.unwrap_or(usize::MAX)) {
                met |= self.meet(code, sub_group, Spread::SubGroup)?;
            }
            if !met && !self.meet(code, &mut threads, Spread::WorkGroup)? {
                return Ok(());
            }
        }
    }

    /// Runs a work-item to its next meeting, or to its end.
    fn advance(&mut self, code: &Code, thread: &mut Thread) -> Result<(), Fault> {
        let mut item = self.item(thread.position);
        while let Some(&at) = thread.stack.last() {
            let step = &code.steps[at];
            if let Action::Meet(_) = step.action {
                break;
            }
            thread.step(code, &mut item).map_err(|problem| Fault { problem, statement: step.statement })?;
        }
        Ok(())
    }

    /// Holds the meeting that any of these work-items waits at, if there is one of this scope.
    fn meet(&mut self, code: &Code, threads: &mut [Thread], scope: Spread) -> Result<bool, Fault> {
        let waits =
            |thread: &Thread| Some(&code.steps[*thread.stack.last()?]).filter(|step| step.meets == scope);
        let Some(step) = threads.iter().find_map(waits) else { return Ok(false) };
        let fault = |problem| Fault { problem, statement: step.statement };
        let together =
            |a: &Thread, b: &Thread| a.stack == b.stack && a.turns[scope as usize] == b.turns[scope as usize];
        if !threads.iter().all(|thread| together(thread, &threads[0])) {
            return Err(fault(Problem::Divergence));
        }
        match step.action {
            Action::Meet(Stmt { kind: Kind::Barrier { global }, .. }) => self.memory.fence(*global),
            Action::Meet(Stmt { kind: Kind::Collective(_, op), target: Some(target), args, .. }) => {
                self.combine(threads, *op, target, args).map_err(fault)?;
            }
            _ => unreachable!("work-items wait only at meetings"),
        }
        threads.iter_mut().filter_map(|thread| thread.stack.last_mut()).for_each(|at| *at += 1);
        Ok(true)
    }

    fn combine(
        &mut self,
        threads: &[Thread],
        op: Collective,
        target: &Expr,
        args: &[Expr],
    ) -> Result<(), Problem> {
        let scalar = args[0].ty.scalar();
        let mut gather = |arg| -> Result<Vec<i128>, Problem> {
            threads.iter().map(|thread| self.item(thread.position).integer(arg)).collect()
        };
        let (values, sources) = (gather(&args[0])?, gather(&args[args.len() - 1])?);
        let adds =
            matches!(op, Collective::ReduceAdd | Collective::ScanInclusiveAdd | Collective::ScanExclusiveAdd);
        if adds
            && scalar.is_signed()
            && values.iter().map(|value| value.abs()).sum::<i128>() > scalar.highest()
        {
            return Err(Problem::Unspecified);
        }
        for (own, thread) in threads.iter().enumerate() {
            let (all, before, through) = (values.iter().copied(), &values[..own], &values[..=own]);
            let result = match op {
                Collective::ReduceAdd => all.sum(),
                Collective::ReduceMin => all.fold(scalar.highest(), i128::min),
                Collective::ReduceMax => all.fold(scalar.lowest(), i128::max),
                Collective::ScanInclusiveAdd => through.iter().sum(),
                Collective::ScanInclusiveMax => through.iter().copied().fold(scalar.lowest(), i128::max),
                Collective::ScanExclusiveAdd => before.iter().sum(),
                Collective::ScanExclusiveMin => before.iter().copied().fold(scalar.highest(), i128::min),
                Collective::Broadcast if sources[own] != sources[0] => return Err(Problem::Unspecified),
                Collective::Broadcast | Collective::Shuffle => {
                    *values.get(sources[own] as usize).ok_or(Problem::OutOfBounds)?
                }
                Collective::Any => values.iter().any(|value| *value != 0).into(),
                Collective::All => (!values.contains(&0)).into(),
            };
            let result = Lane::of_integer(target.ty.scalar(), scalar.wrap(result));
            self.item(thread.position).store(target, &[result; 16])?;
        }
        Ok(())
    }
}

impl Thread {
    fn step(&mut self, code: &Code, item: &mut Item) -> Result<(), Problem> {
        let at = self.stack.pop().expect("the work-item is running");
        let step = &code.steps[at];
        let mut next = at + 1;
        match step.action {
            Action::Do(statement) => item.execute(statement)?,
            Action::Jump(to) => next = to,
            Action::JumpUnless(condition, to) if !item.holds(condition)? => next = to,
            Action::JumpIfEqual(value, label, to) if item.integer(value)? == label => next = to,
            Action::JumpUnless(..) | Action::JumpIfEqual(..) => {}
            Action::Call(index, args) => {
                let callee = &item.program.functions[index];
                callee.parameters.iter().zip(args).try_for_each(|(&id, arg)| item.set(id, arg))?;
                callee.locals.iter().chain(&callee.result).try_for_each(|&id| item.declare(id))?;
                self.stack.extend([next, code.entries[index]]);
                return Ok(());
            }
            Action::Receive(target, result) => {
                let bytes = item.memory.bytes[item.variable(result)].to_vec();
                bytes[0].ok_or(Problem::Uninitialised)?;
                item.store_bytes(target, &bytes)?;
            }
            Action::Return(result) => return result.map_or(Ok(()), |(id, value)| item.set(id, value)),
            Action::Meet(_) => unreachable!("a meeting is held for all its work-items at once"),
        }
        if next <= at {
            self.patience = self.patience.checked_sub(1).ok_or(Problem::Endless)?;
            for turns in &mut self.turns[step.meets as usize..] {
                *turns = turns.wrapping_mul(1_000_003).wrapping_add(at);
            }
        }
        self.stack.push(next);
        Ok(())
    }
}
