//! Helper functions, each written at its first call.

use super::{Context, Generator, Role, Scope, Source};
use crate::ast::{Spread::*, *};
use crate::types::{Space, Type};

const DEEPEST_CALL: usize = 2;

#[derive(Clone)]
pub(super) struct Helper {
    index: usize,
    /// Who must call it together.
    together: Spread,
    arguments: Vec<Passed>,
}

#[derive(Clone)]
enum Passed {
    Always(Expr),
    Value(Type),
    /// Any pointer that serves, or else this one.
    Pointer(Expr, Role),
}

impl Generator {
    pub(super) fn call(&mut self, context: Context) -> Option<Vec<Stmt>> {
        let known: Vec<_> =
            self.scope.helpers.iter().filter(|helper| helper.together >= context.together).collect();
        let helper = match self.rng.choice(known).cloned() {
            Some(helper) if self.chance(60) => helper,
            _ if self.scope.call_depth < DEEPEST_CALL => self.helper(context),
            _ => return None,
        };
        let pass = |this: &mut Self, passed| match passed {
            Passed::Always(value) => value,
            Passed::Value(ty) if ty.is_number() => this.value(&ty, Item, 1),
            Passed::Value(ty) => this.record_value(&ty),
            Passed::Pointer(first, role) => this.pointer_like(&first.ty, &role).unwrap_or(first),
        };
        let args: Vec<_> = helper.arguments.into_iter().map(|passed| pass(self, passed)).collect();
        let call = Stmt::new(Kind::Call(helper.index), args);
        let Some(result) = self.program.functions[helper.index].result else { return Some(vec![call]) };
        let (variable, observe) = self.result_variable(self.program.variables[result].ty.clone());
        Some(vec![call.into_place(variable), observe])
    }

    fn helper(&mut self, context: Context) -> Helper {
        let together = if self.chance(50) { context.together } else { Item };
        let pointers: Vec<_> = (0..self.rng.usize(..3)).filter_map(|_| self.pointer()).collect();
        let hash = self.address(self.scope.hash.clone().expect("every function has a hash"));
        let inner = Scope { call_depth: self.scope.call_depth + 1, ..Scope::default() };
        let outer = std::mem::replace(&mut self.scope, inner);

        self.scope.hash = Some(self.parameter("hash", hash.ty.clone()).at(Expr::int(0), None));
        let mut arguments = vec![Passed::Always(hash)];
        for source in outer.sources.iter().filter(|source| source.role != Role::Mutable) {
            let is = |known: &Option<Expr>| known.as_ref() == Some(&source.variable);
            if is(&outer.me) || is(&outer.lid) || is(&outer.group_size) || self.chance(50) {
                let (argument, parameter) = self.forward(source);
                arguments.push(Passed::Always(argument));
                let Scope { me, lid, group_size, .. } = &mut self.scope;
                for (known, own) in [(&outer.me, me), (&outer.lid, lid), (&outer.group_size, group_size)] {
                    *own = own.take().or(is(known).then(|| parameter.clone()));
                }
            }
        }
        for (pointer, role) in pointers {
            let parameter = self.parameter("p#", pointer.ty.clone());
            self.offer(&parameter, role.clone(), Item);
            arguments.push(Passed::Pointer(pointer, role));
        }
        for _ in 0..self.rng.usize(..3) {
            let ty = self.data_type(1);
            let parameter = self.parameter("a#", ty.clone());
            self.offer(&parameter, Role::Mutable, Item);
            arguments.push(Passed::Value(ty));
        }
        if self.chance(70) {
            let ty = self.data_type(1);
            self.scope.function.result = Some(self.variable("result", ty, Space::Private).0);
        }

        let mut body = self.variables(together);
        body.extend(self.block(Context {
            depth: 1,
            loops: context.loops,
            ..Context::new(together, together)
        }));
        body.extend(self.observe_all());
        body.extend(self.exit());
        let prefix = self.pick(&["", "static ", "static inline ", "__attribute__((noinline)) "]);
        let function = std::mem::replace(&mut self.scope, outer).function;
        self.program.functions.push(Function { prefix, body, ..function });
        let helper = Helper { index: self.program.functions.len() - 1, together, arguments };
        self.scope.helpers.push(helper.clone());
        helper
    }

    /// Offers one of the caller's sources to the callee. Gives the argument and the parameter.
    fn forward(&mut self, source: &Source) -> (Expr, Expr) {
        let mut argument = source.variable.clone();
        let Op::Variable(id) = argument.op else { unreachable!("a source is a variable") };
        if let Type::Array(..) = argument.ty {
            argument = self.address(argument.at(Expr::int(0), None));
        }
        let parameter = self.parameter(&self.program.variables[id].name.clone(), argument.ty.clone());
        self.offer(&parameter, source.role.clone(), source.spread);
        (argument, parameter)
    }
}
