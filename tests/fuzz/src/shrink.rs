//! Makes a failing program as small as it will go.

use crate::ast::*;
use crate::case::{Case, Grid};

/// Keeps each simplification that is well defined and of which `fails` is still true.
pub fn shrink(program: Program, fails: impl FnMut(&Case) -> bool) -> Case {
    let text = Case::new(&program).expect("the program is well defined").to_string();
    let mut shrinker = Shrinker { program, text, fails };
    loop {
        let before = shrinker.text.clone();
        shrinker.grid();
        shrinker.statements();
        shrinker.expressions();
        if shrinker.text == before {
            return Case::new(&shrinker.program).expect("only well-defined programs are kept");
        }
    }
}

struct Shrinker<F> {
    program: Program,
    text: String,
    fails: F,
}

impl<F: FnMut(&Case) -> bool> Shrinker<F> {
    fn attempt(&mut self, change: impl FnOnce(&mut Program)) -> bool {
        let mut candidate = self.program.clone();
        change(&mut candidate);
        let Ok(case) = Case::new(&candidate) else { return false };
        // A change to what is not printed needs no run.
        let text = case.to_string();
        let kept = text == self.text || (self.fails)(&case);
        if kept {
            (self.program, self.text) = (candidate, text);
        }
        kept
    }

    fn grid(&mut self) {
        self.attempt(|program| program.rehearses = false);
        let simplifications: [fn(&mut Grid, usize); 6] = [
            |grid, axis| (grid.global[axis], grid.local[axis]) = (1, 1),
            |grid, axis| grid.global[axis] = grid.local[axis],
            |grid, axis| grid.global[axis] = grid.global[axis].min(2 * grid.local[axis]),
            |grid, axis| grid.offset[axis] = 0,
            |grid, _| grid.any_group = false,
            |grid, axis| {
                let (groups, half) = (grid.global[axis] / grid.local[axis], grid.local[axis].div_ceil(2));
                (grid.global[axis], grid.local[axis]) = (groups * half, half);
            },
        ];
        for simplify in simplifications {
            for axis in (0..self.program.grid.dimensions).rev() {
                let mut grid = self.program.grid;
                simplify(&mut grid, axis);
                // Without a given group size, the global size need not be a multiple of the nominal one.
                let even = |grid: &Grid| {
                    grid.any_group || (0..3).all(|axis| grid.global[axis].is_multiple_of(grid.local[axis]))
                };
                if grid != self.program.grid && (even(&grid) || self.program.standard != "CL1.2") {
                    self.attempt(|program| program.grid = grid);
                }
            }
        }
    }

    /// Goes backwards, so that a variable's uses go before its first value is tried.
    fn statements(&mut self) {
        let count: usize =
            self.program.functions.iter().flat_map(|function| &function.body).map(Stmt::count).sum();
        for nested in [false, true] {
            for number in (0..count).rev() {
                let Some((list, position)) = self.program.statement(number) else { continue };
                let statement = list[position].clone();
                // Compound statements go first, since one run may then remove many.
                if !nested && statement.bodies.is_empty() {
                    continue;
                }
                for replacement in [Vec::new()]
                    .into_iter()
                    .chain(statement.bodies.into_iter().filter(|body| !body.is_empty()))
                {
                    let replace = |program: &mut Program| {
                        let (list, position) = program.statement(number).expect("the copy is the same");
                        list.splice(position..=position, replacement);
                    };
                    if self.attempt(replace) {
                        break;
                    }
                }
            }
        }
    }

    fn expressions(&mut self) {
        for number in 0.. {
            if self.program.statement(number).is_none() {
                return;
            }
            let mut position = 0;
            while let Some(value) = nth_value(&mut self.program, number, position).cloned() {
                let replaced = simpler(&value).into_iter().any(|replacement| {
                    self.attempt(|program| {
                        *nth_value(program, number, position).expect("the copy is the same") = replacement
                    })
                });
                position += usize::from(!replaced);
            }
        }
    }
}

/// Each has fewer nodes than the value, or is a plainer constant, so shrinking ends.
fn simpler(value: &Expr) -> Vec<Expr> {
    let constants = [0, 1].map(|constant| Expr::constant(value.ty.clone(), constant));
    if constants.contains(value) {
        return Vec::new();
    }
    let parts = value.args.iter().flat_map(|part| [part].into_iter().chain(&part.args));
    let parts = parts.filter(|part| part.ty.is_number() && part.ty.lanes() == value.ty.lanes());
    let parts =
        parts.map(|part| part.clone().cast(value.ty.clone())).filter(|part| nodes(part) < nodes(value));
    constants.into_iter().chain(parts).collect()
}

fn nodes(value: &Expr) -> usize {
    1 + value.args.iter().map(nodes).sum::<usize>()
}

/// A number that a statement computes, as opposed to a place that it needs as such.
fn nth_value(program: &mut Program, statement: usize, mut position: usize) -> Option<&mut Expr> {
    let (list, index) = program.statement(statement)?;
    let Stmt { target, args, .. } = &mut list[index];
    let mut pending: Vec<_> = args
        .iter_mut()
        .map(|arg| (arg, false))
        .chain(target.iter_mut().map(|target| (target, true)))
        .collect();
    while let Some((value, is_place)) = pending.pop() {
        if !is_place && value.ty.is_number() {
            if position == 0 {
                return Some(value);
            }
            position -= 1;
        }
        let of_place = value.op == Op::Address || is_place && matches!(value.op, Op::Swizzle(_));
        pending.extend(value.args.iter_mut().map(|arg| (arg, of_place)));
    }
    None
}
