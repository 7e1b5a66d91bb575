//! Writes our form as LLVM's, for both stages.

mod arithmetic;
mod gather;
mod lines;
mod memory;
mod opaque;
mod variables;

use cranelift_entity::{EntityRef, SecondaryMap};
use ferrocl_ir::{
    Block, Flags, FuncId, Function, GlobalId, Inst, Linkage, Loc, Module, Op, Storage, Terminator, Type,
    Unroll, Value, Variable, cfg,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::raw::{self, Label, Link, Position, Unit, Val};
use crate::{Assumptions, Error, Options};
pub use opaque::{CAPTURE, Opaque};

#[derive(Clone, Copy)]
pub enum Stage<'a> {
    /// The code of one work-item, which comes back through the importer.
    Scalar { kernel: FuncId, assume: &'a Assumptions },
    /// Code for the machine.
    Vector,
}

pub struct Exporter<'a, 'c> {
    unit: &'a Unit<'c>,
    module: &'a Module,
    stage: Stage<'a>,
    options: &'a Options<'a>,
    lines: Option<lines::Lines<'c>>,
    pub functions: SecondaryMap<FuncId, Option<Val<'c>>>,
    globals: SecondaryMap<GlobalId, Option<Val<'c>>>,
    pub opaque: Opaque<'c>,
}

/// The function that is being written.
struct Body<'a, 'c> {
    source: &'a Function,
    target: Val<'c>,
    /// Holds the allocas, and jumps to the entry.
    prologue: Label<'c>,
    values: SecondaryMap<Value, Option<Val<'c>>>,
    variables: SecondaryMap<Variable, Option<Val<'c>>>,
    /// Where a lane that is masked off may read and write.
    scratch: Option<Val<'c>>,
}

/// Symbols carry ids, since passes may free a handle and give its address to something else.
pub fn function_of_symbol(symbol: &str) -> Option<FuncId> {
    symbol.rsplit_once(".fn")?.1.parse().ok().map(FuncId::new)
}

pub fn global_of_symbol(symbol: &str) -> Option<GlobalId> {
    symbol.strip_prefix("global.")?.parse().ok().map(GlobalId::new)
}

impl<'a, 'c> Exporter<'a, 'c> {
    /// Writes `functions`, which must include all that they call.
    pub fn run(
        unit: &'a Unit<'c>,
        module: &'a Module,
        functions: &[FuncId],
        stage: Stage<'a>,
        options: &'a Options<'a>,
    ) -> Result<Self, Error> {
        let mut exporter = Exporter {
            unit,
            module,
            stage,
            options,
            lines: options.locations.then(|| lines::Lines::new(unit, &module.files)),
            functions: SecondaryMap::new(),
            globals: SecondaryMap::new(),
            opaque: Opaque::default(),
        };
        let targets: Vec<Val> = functions.iter().map(|&id| exporter.declare(id)).collect();
        for (&id, target) in functions.iter().zip(targets) {
            exporter.define(id, target)?;
        }
        // Dropping it completes the debug information.
        exporter.lines = None;
        unit.module
            .verify()
            .map_err(|fault| Error(format!("LLVM refused the code: {}", fault.to_string())))?;
        Ok(exporter)
    }

    fn is_scalar_stage(&self) -> bool {
        matches!(self.stage, Stage::Scalar { .. })
    }

    fn declare(&mut self, id: FuncId) -> Val<'c> {
        let (unit, source) = (self.unit, &self.module.functions[id]);
        let ty =
            unit.function_type(source.returns, source.params.iter().map(|&param| unit.ty(source[param].ty)));
        let numbered = format!("{}.fn{}", source.name.replace("llvm.", "llvm_"), id.index());
        let (symbol, visible) = match self.stage {
            Stage::Scalar { kernel, .. } => (&numbered, id == kernel),
            Stage::Vector if source.linkage == Linkage::Export => (&source.name, true),
            Stage::Vector => (&numbered, false),
        };
        let function = unit.add_function(symbol, ty);
        function.set_linkage(if visible { Link::LLVMExternalLinkage } else { Link::LLVMInternalLinkage });
        unit.set_attribute(function, Position::Function, "nounwind", 0);
        for (key, value) in [
            ("tune-cpu", raw::host_cpu()),
            ("min-legal-vector-width", "512"),
            ("prefer-vector-width", "512"),
            ("probe-stack", "inline-asm"),
            ("no-builtins", ""),
        ] {
            unit.set_text_attribute(function, key, value);
        }
        self.functions[id] = Some(function);
        function
    }

    fn global(&mut self, id: GlobalId) -> Result<Val<'c>, Error> {
        if let Some(global) = self.globals[id] {
            return Ok(global);
        }
        let unit = self.unit;
        let source = self.module.globals.get(id).ok_or_else(|| Error(format!("there is no global {id}")))?;
        let is_constant = source.storage == Storage::Constant;
        let is_known = is_constant && source.relocations.is_empty() && source.linkage != Linkage::Import;
        let contents = is_known.then(|| unit.constant_bytes(&source.initial, source.size));
        let ty = contents.map_or_else(|| unit.bytes_type(source.size), Val::ty);
        let global = unit.add_global(&format!("global.{}", id.index()), ty, source.align, is_constant);
        match (contents, self.stage) {
            (Some(contents), Stage::Scalar { .. }) => {
                global.set_initial(contents);
                // Loads fold, yet LLVM may not realign it.
                global.set_linkage(Link::LLVMAvailableExternallyLinkage);
            }
            (Some(contents), Stage::Vector) => {
                global.set_initial(contents);
                global.set_linkage(Link::LLVMPrivateLinkage);
            }
            (None, Stage::Scalar { .. }) => {}
            (None, Stage::Vector) => {
                return Err(Error(format!("`{}` cannot go into an object", source.name)));
            }
        }
        self.globals[id] = Some(global);
        Ok(global)
    }

    fn locate(&mut self, loc: Loc) {
        if let Some(lines) = &mut self.lines {
            lines.locate(self.unit, loc);
        }
    }

    fn define(&mut self, id: FuncId, target: Val<'c>) -> Result<(), Error> {
        let (unit, source) = (self.unit, &self.module.functions[id]);
        let (prologue, is_final) = (unit.new_block(target), !self.is_scalar_stage());
        unit.go_to(prologue);
        if let Some(lines) = &mut self.lines {
            lines.begin(unit, source, target);
            if is_final {
                lines.declare_variables(unit, source);
            }
        }
        let (values, variables) = (SecondaryMap::with_capacity(source.values.len()), SecondaryMap::new());
        let mut body = Body { source, target, prologue, values, variables, scratch: None };
        let order = cfg::reverse_post_order(source);
        let mut starts: SecondaryMap<Block, Option<Label>> = SecondaryMap::new();
        order.iter().for_each(|&block| starts[block] = Some(unit.new_block(target)));
        let start = |block: Block| starts[block].unwrap_or(prologue);

        let mut edges: SecondaryMap<Block, Vec<(Block, Label)>> = SecondaryMap::new();
        for &block in &order {
            unit.go_to(start(block));
            if block == Function::ENTRY {
                self.separate_params(id, &body);
            }
            for &value in &source[block].insts {
                self.locate(source[value].loc);
                body.values[value] = Some(self.instruction(&mut body, &source[value])?);
            }
            let (terminator, successors) = self.terminator(&mut body, block, &start)?;
            successors.into_iter().for_each(|next| edges[next].push((block, unit.current_block())));
            match source[block].unroll {
                Some(Unroll::Never) => unit.set_loop_property(terminator, "llvm.loop.unroll.disable"),
                Some(Unroll::Fully) => unit.set_loop_property(terminator, crate::unroll::WITHIN_BUDGET),
                None => {}
            }
        }
        for &block in &order {
            for phi in source.phis(block) {
                let node = self.value(&mut body, phi)?;
                for &(from, label) in &edges[block] {
                    node.add_incoming(
                        self.value(&mut body, source.incoming(phi, from).unwrap_or(phi))?,
                        label,
                    );
                }
            }
        }
        unit.go_to(prologue);
        self.locate(source.loc);
        unit.jump(start(Function::ENTRY));
        Ok(())
    }

    /// Gives the terminator and the target of each of its edges.
    fn terminator(
        &mut self,
        body: &mut Body<'a, 'c>,
        block: Block,
        start: &impl Fn(Block) -> Label<'c>,
    ) -> Result<(Val<'c>, SmallVec<[Block; 2]>), Error> {
        let (unit, source) = (self.unit, body.source);
        let terminator = &source[block].terminator;
        let built = match terminator {
            Terminator::Jump(target) => unit.jump(start(*target)),
            Terminator::Branch(condition, [then, otherwise]) => {
                let branch = unit.branch(self.value(body, *condition)?, start(*then), start(*otherwise));
                if source[*condition].flags.contains(Flags::RARELY_TRUE) {
                    unit.set_rarely_taken(branch);
                }
                branch
            }
            Terminator::Switch { value, cases, default } => {
                let (ty, mut seen) = (source[*value].ty, FxHashSet::default());
                let distinct: Vec<_> = cases.iter().filter(|case| seen.insert(ty.truncate(case.0))).collect();
                let arms: Vec<_> =
                    distinct.iter().map(|case| (unit.constant(ty, case.0), start(case.1))).collect();
                let switch = unit.switch(self.value(body, *value)?, &arms, start(*default));
                return Ok((switch, distinct.iter().map(|case| case.1).chain([*default]).collect()));
            }
            Terminator::Return(value) => unit.ret(value.map(|value| self.value(body, value)).transpose()?),
            Terminator::Unreachable if self.is_scalar_stage() => unit.unreachable(),
            Terminator::Unreachable => {
                unit.ret((source.returns != Type::VOID).then(|| unit.constant(source.returns, 0)))
            }
        };
        Ok((built, terminator.successors()))
    }

    fn value(&mut self, body: &mut Body<'a, 'c>, value: Value) -> Result<Val<'c>, Error> {
        if let Some(known) = body.values[value] {
            return Ok(known);
        }
        let (unit, inst) = (self.unit, &body.source[value]);
        let made = match &inst.op {
            _ if inst.ty == Type::VOID => return Err(Error(format!("{value} has no value to use"))),
            Op::Const(bits) => unit.constant(inst.ty, *bits),
            Op::ConstVector(lanes) if inst.ty.is_vector() && lanes.len() == usize::from(inst.ty.lanes) => {
                let lanes: Vec<Val> =
                    lanes.iter().map(|&bits| unit.constant(inst.ty.element(), bits)).collect();
                unit.constant_vector(&lanes)
            }
            Op::Undef => unit.undef(inst.ty),
            Op::Param(index) if (*index as usize) < body.source.params.len() => body.target.param(*index),
            Op::Global(id) => self.global(*id)?,
            op => return Err(Error(format!("{value} = {op:?} is malformed or stands in no block"))),
        };
        if made.ty() != unit.ty(inst.ty) {
            return Err(Error(format!("{value} = {:?} cannot have type {}", inst.op, inst.ty)));
        }
        body.values[value] = Some(made);
        Ok(made)
    }

    fn instruction(&mut self, body: &mut Body<'a, 'c>, inst: &'a Inst) -> Result<Val<'c>, Error> {
        if let Op::Phi(_) = inst.op {
            return Ok(self.unit.phi(inst.ty));
        }
        let args =
            inst.args.iter().map(|&arg| self.value(body, arg)).collect::<Result<SmallVec<[Val; 4]>, _>>()?;
        let types: SmallVec<[Type; 4]> = inst.args.iter().map(|&arg| body.source[arg].ty).collect();
        let made = match (&inst.op, self.stage) {
            (Op::Call(callee), _) => self.functions[*callee].map(|callee| self.unit.call(callee, &args)),
            (op, Stage::Scalar { assume, .. }) if opaque::is_opaque(op) => {
                Some(self.opaque_call(inst, &args, &types, assume))
            }
            (Op::Host(function), _) => Some(self.host_call(function, inst.ty, &args)),
            (Op::Describe(variable), _) => {
                let slot = self.lines.as_ref().and_then(|lines| lines.slot(variable));
                Some(slot.map_or(args[0], |slot| self.unit.store(slot, args[0])))
            }
            (Op::Intrinsic(name), _) => Some(self.unit.call_named(name, inst.ty, &args)),
            _ => self.arithmetic(inst, &args, &types).or_else(|| self.memory(body, inst, &args, &types)),
        };
        made.ok_or_else(|| Error(format!("{} = {:?} has no machine code", inst.ty, inst.op)))
    }
}
