//! Calls: of large functions, of the driver's own, and of sub-group operations.

use ferrocl_ir::builtin::{Builtin, Environment};
use ferrocl_ir::{Builder, FuncId, Function, Inlining, Op, Terminator, Type, Value};

use super::mask::Mask;
use super::{Emitter, Form};
use crate::Error;
use crate::analysis::shape::{Lanes, Shape};
use crate::analysis::{Analysis, Inputs};
use crate::context::Context;
use crate::setup::RemarkKind;

/// Past this many copies of one function, its integers and pointers arrive as plain vectors.
const MAX_INSTANCES: usize = 4;
/// A function of this many instructions is not worth a second copy.
const LONG_FUNCTION: usize = 3000;

impl Emitter<'_, '_> {
    /// A kernel with calls runs one vector at a time.
    pub(super) fn call(&mut self, value: Value, callee: FuncId) -> Result<(), Error> {
        let inst = &self.source[value];
        let is_masked = !self.is_full(self.mask[0]);
        let passed = |&arg: &Value| match self.shape(arg) {
            shape if shape.lanes.is_exact() => shape,
            _ => Shape::varying(self.tile),
        };
        let mut key = (callee, self.tile, inst.args.iter().map(passed).collect::<Vec<_>>(), is_masked);
        let known = &self.output.instances;
        let is_long = self.version.module.functions[callee].insts().nth(LONG_FUNCTION).is_some();
        if !known.contains_key(&key)
            && (is_long || known.keys().filter(|other| other.0 == callee).count() >= MAX_INSTANCES)
        {
            let is_pointer = inst.args.iter().map(|&arg| self.source[arg].ty.is_ptr());
            for (shape, _) in key
                .2
                .iter_mut()
                .zip(is_pointer)
                .filter(|(shape, is_pointer)| !is_pointer || shape.lanes != Lanes::Uniform)
            {
                *shape = Shape::varying(self.tile);
            }
            key.3 = self.tile.width > 1;
        }
        let instance = match known.get(&key) {
            Some(&instance) => instance,
            None => {
                let function = self.instantiate(callee, &key.2, key.3)?;
                let instance = self.output.module.functions.push(function);
                self.output.instances.insert(key.clone(), instance);
                instance
            }
        };
        let mut args = self.context.passed();
        for (&arg, shape) in inst.args.iter().zip(&key.2) {
            args.push(if shape.lanes.is_exact() { self.first(arg, 0) } else { self.lanes(arg, 0) });
        }
        args.extend(key.3.then(|| self.mask[0]));
        let result = self.b.emit(Op::Call(instance), self.output.module.functions[instance].returns, &args);
        self.define(value, |e, _| e.plain(result));
        Ok(())
    }

    fn instantiate(&mut self, callee: FuncId, shapes: &[Shape], is_masked: bool) -> Result<Function, Error> {
        let (version, source) = (self.version, &self.version.module.functions[callee]);
        let inputs = Inputs { tile: self.tile, params: shapes, limits: &version.limits, may_restart: false };
        let analysis = Analysis::new(source, &inputs)?;
        let returns = if source.returns == Type::VOID { Type::VOID } else { self.wide(source.returns) };
        let name = format!("{}.{}", source.name, self.output.module.functions.len());
        let mut function = Function::new(name, &[], returns);
        (function.inlining, function.loc) = (Inlining::Never, source.loc);
        let mut context = Context::received(&mut function);
        let mut e =
            Emitter::new(Builder::new(&mut function), version, self.output, &mut context, callee, &analysis);
        for (&param, shape) in source.params.iter().zip(shapes) {
            let ty = if shape.lanes.is_exact() { source[param].ty } else { e.wide(source[param].ty) };
            let received = e.b.add_param(ty);
            e.forms[param] = [e.plain(received)].into();
        }
        let mask_type = e.wide(Type::BOOL);
        let mask = if is_masked { Mask::from_elem(e.b.add_param(mask_type), 1) } else { e.full_mask() };
        if returns != Type::VOID {
            let blank = e.b.undef(returns);
            e.result = Some(e.b.variable(blank));
        }
        e.level(0, mask)?;
        let result = e.result.map(|result| e.b.get(result));
        e.b.terminate(Terminator::Return(result));
        Ok(function)
    }

    pub(super) fn lane_by_lane(&mut self, value: Value) {
        let (inst, shape) = (&self.source[value], self.shape(value));
        self.define(value, |e, vector| {
            let args: Vec<Value> = inst.args.iter().map(|&arg| e.operand(arg, vector)).collect();
            if shape.lanes == Lanes::Uniform {
                let needed = e.is_needed(shape.spread, vector);
                let has_result = inst.ty != Type::VOID;
                let run = |e: &mut Self| {
                    Some(e.b.emit(inst.op.clone(), inst.ty, &args))
                        .filter(|_| has_result)
                        .into_iter()
                        .collect()
                };
                let results =
                    e.choose(needed, run, |e| has_result.then(|| e.b.undef(inst.ty)).into_iter().collect());
                return Form { first: results.first().copied(), ..Form::EMPTY };
            }
            e.remark(RemarkKind::LaneByLane);
            let mask = e.mask_of(shape.spread, vector);
            let results = e.by_lane(mask, inst.ty, &args, |b, args| b.emit(inst.op.clone(), inst.ty, args));
            e.plain(results)
        });
    }

    /// Each vector is one sub-group.
    pub(super) fn cross_lane(&mut self, value: Value, call: &Builtin) {
        let (inst, setup) = (&self.source[value], self.version.setup);
        self.define(value, |e, vector| {
            let args: Vec<Value> = inst.args.iter().map(|&arg| e.lanes(arg, vector)).collect();
            let mut environment = Environment {
                isa: setup.isa,
                sub_group_size: setup.sub_group_size,
                globals: &mut e.output.module.globals,
                active: Some(e.mask[vector]),
                image: None,
            };
            let result = ferrocl_builtins::expand(&mut e.b, call, &args, &mut environment);
            e.plain(result)
        });
    }
}
