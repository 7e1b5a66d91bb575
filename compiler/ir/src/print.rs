//! Text for dumps and tests.

use std::fmt::{self, Display, Formatter};

use crate::{Function, Module, Op, Terminator, Value};

impl Function {
    fn operand(&self, value: Value) -> String {
        let inst = &self[value];
        match &inst.op {
            Op::Const(bits) if inst.ty.is_float() => format!("{bits:#x}:{}", inst.ty),
            Op::Const(bits) => format!("{}:{}", inst.ty.sign_extend(*bits), inst.ty),
            Op::ConstVector(lanes) => format!("{lanes:?}:{}", inst.ty),
            Op::Undef => format!("undef:{}", inst.ty),
            Op::Global(global) => global.to_string(),
            _ => value.to_string(),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let params: Vec<String> = self.params.iter().map(|&p| format!("{p}: {}", self[p].ty)).collect();
        writeln!(f, "{}({}) -> {}", self.name, params.join(", "), self.returns)?;
        for block in crate::cfg::reverse_post_order(self) {
            writeln!(f, "{block}:")?;
            for &value in &self[block].insts {
                let inst = &self[value];
                let op = match &inst.op {
                    Op::Builtin(call) => call.name.to_string(),
                    Op::Describe(variable) => format!("Describe({})", variable.name),
                    Op::Host(function) => function.symbol.to_string(),
                    Op::Binary(op) => format!("{op:?}"),
                    Op::Cast(op) => format!("{op:?}"),
                    Op::Load(access) if !access.volatile => format!("Load({})", access.align),
                    Op::Store(access) if !access.volatile => format!("Store({})", access.align),
                    op => format!("{op:?}"),
                };
                let args: Vec<String> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
                writeln!(f, "  {value}: {} = {op} {}", inst.ty, args.join(", "))?;
            }
            let terminator = &self[block].terminator;
            let operand = terminator.operand().map(|value| self.operand(value)).unwrap_or_default();
            match terminator {
                Terminator::Return(_) => writeln!(f, "  return {operand}")?,
                Terminator::Unreachable => writeln!(f, "  unreachable")?,
                Terminator::Switch { cases, default, .. } => {
                    writeln!(f, "  switch {operand} {cases:?} {default}")?
                }
                _ => writeln!(f, "  go {operand} {:?}", terminator.successors())?,
            }
        }
        Ok(())
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, global) in &self.globals {
            writeln!(f, "{id} = {:?} {}, {} bytes", global.storage, global.name, global.size)?;
        }
        self.functions.iter().try_for_each(|(id, function)| writeln!(f, "{id} = {function}"))
    }
}
