//! Reads the code of one work-item and emits the code of a batch.

pub mod atomic;
mod call;
mod control;
mod divide;
mod gather;
mod guess;
mod mask;
mod memory;
mod narrow;
mod operation;
mod records;
mod shuffle;
mod strided;
mod table;
mod window;

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Builder, FuncId, Function, Module, Op, Type, Value, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::provenance::Provenance;
use crate::analysis::range::Limits;
use crate::analysis::shape::{Lanes, Shape, Spread};
use crate::analysis::turns::Turn;
use crate::analysis::{Analysis, Inputs};
use crate::context::{Context, Statics};
use crate::setup::{Remark, RemarkKind, Setup, Tile};
use crate::{Error, KERNEL};
use mask::Mask;

/// The kernel and its callees, lowered for one tile.
pub struct Version<'a> {
    pub setup: &'a Setup<'a>,
    pub module: Module,
    pub provenance: Provenance,
    pub tile: Tile,
    pub limits: Limits,
    pub private_bytes: u64,
    /// Whether barriers part batches; a group that is one batch needs none.
    pub suspends: bool,
    /// Where in the kernel a batch lets the others run.
    pub turns: Vec<Turn>,
    pub may_stream: bool,
}

/// What all versions add to.
pub struct Output {
    pub module: Module,
    pub statics: Statics,
    pub remarks: Vec<Remark>,
    pub has_streamed: bool,
    /// The code of each callee, by the shapes of its arguments and whether it takes a mask.
    pub instances: FxHashMap<(FuncId, Tile, Vec<Shape>, bool), FuncId>,
}

/// One copy of a value. Exact shapes have only `first`, and varying ones only `lanes`.
#[derive(Clone, Copy, Default)]
struct Form<T = Value> {
    first: Option<T>,
    lanes: Option<T>,
    /// For a guarded shape, whether its stride holds.
    holds: Option<T>,
}

impl<T> Form<T> {
    const EMPTY: Form<T> = Form { first: None, lanes: None, holds: None };
}

type Copies<T> = SmallVec<[Form<T>; 1]>;

struct Emitter<'a, 'f> {
    b: Builder<'f>,
    version: &'a Version<'a>,
    output: &'a mut Output,
    context: &'a mut Context,
    id: FuncId,
    source: &'a Function,
    analysis: &'a Analysis<'a>,
    tile: Tile,
    forms: SecondaryMap<Value, Copies<Value>>,
    phis: SecondaryMap<Value, Copies<Variable>>,
    result: Option<Variable>,
    /// The lanes that run the current block. At least one does, unless the block only computes.
    mask: Mask,
    /// Where the batch starts again in more general code, and whether it still may.
    restart: Option<Block>,
    may_restart: bool,
}

/// Emits the kernel where `b` stands, and leaves `b` after it.
pub fn kernel(
    b: &mut Builder,
    version: &Version,
    output: &mut Output,
    context: &mut Context,
    restart: Option<Block>,
) -> Result<(), Error> {
    let source = &version.module.functions[KERNEL];
    let inputs =
        Inputs { tile: version.tile, params: &[], limits: &version.limits, may_restart: restart.is_some() };
    let analysis = Analysis::new(source, &inputs)?;
    let builder = Builder { function: b.function, block: b.block, loc: source.loc };
    let mut emitter = Emitter::new(builder, version, output, context, KERNEL, &analysis);
    emitter.restart = restart;
    for (&param, facts) in source.params.iter().zip(&version.setup.params) {
        let first = emitter.context.argument(&mut emitter.b, *facts, source[param].ty);
        emitter.forms[param].push(Form { first: Some(first), ..Form::EMPTY });
    }
    let everyone = emitter.full_mask();
    emitter.level(0, everyone)?;
    b.block = emitter.b.block;
    Ok(())
}

impl<'a, 'f> Emitter<'a, 'f> {
    fn new(
        b: Builder<'f>,
        version: &'a Version<'a>,
        output: &'a mut Output,
        context: &'a mut Context,
        id: FuncId,
        analysis: &'a Analysis<'a>,
    ) -> Self {
        Emitter {
            b,
            version,
            output,
            context,
            id,
            source: analysis.function,
            analysis,
            tile: version.tile,
            forms: SecondaryMap::new(),
            phis: SecondaryMap::new(),
            result: None,
            mask: Mask::new(),
            restart: None,
            may_restart: false,
        }
    }

    fn shape(&self, value: Value) -> Shape {
        self.analysis.shape(value)
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.shape(value).lanes == Lanes::Uniform
    }

    fn wide(&self, ty: Type) -> Type {
        if self.tile.width > 1 { ty.with_lanes(self.tile.width) } else { ty }
    }

    fn spread_of(&self, values: impl IntoIterator<Item = Value>) -> Spread {
        values.into_iter().fold(Spread::NONE, |all, value| all.union(self.shape(value).spread))
    }

    /// The copy of a source value that the tile's vector number `vector` uses.
    fn form(&mut self, value: Value, vector: usize) -> Form {
        let inst = &self.source[value];
        let first = match inst.op {
            Op::Const(_) | Op::ConstVector(_) | Op::Undef => self.b.emit(inst.op.clone(), inst.ty, &[]),
            Op::Global(id) => self.context.global(&mut self.b, &self.output.statics, id),
            _ => return self.forms[value][self.shape(value).spread.copy_of(self.tile, vector)],
        };
        Form { first: Some(first), ..Form::EMPTY }
    }

    /// Lane 0.
    fn first(&mut self, value: Value, vector: usize) -> Value {
        self.form(value, vector).first.unwrap_or_else(|| {
            let lanes = self.lanes(value, vector);
            self.b.extract(lanes, 0)
        })
    }

    fn lanes(&mut self, value: Value, vector: usize) -> Value {
        if self.source[value].ty == Type::I32 && self.shape(value).lanes.is_exact() {
            return self.low_half(value, vector);
        }
        self.form(value, vector).lanes.unwrap_or_else(|| {
            let first = self.form(value, vector).first.expect("a value has a first lane or all of them");
            self.ramp(first, self.stride(value))
        })
    }

    /// The scalar if all lanes have it, and otherwise the vector.
    fn operand(&mut self, value: Value, vector: usize) -> Value {
        if self.is_uniform(value) { self.first(value, vector) } else { self.lanes(value, vector) }
    }

    fn stride(&self, value: Value) -> i64 {
        self.shape(value).lanes.affine().map_or(0, |affine| affine.stride)
    }

    fn holds(&mut self, value: Value, vector: usize) -> Value {
        self.form(value, vector).holds.unwrap_or_else(|| self.b.int(Type::BOOL, 1))
    }

    /// `first`, `first + stride` and so on.
    fn ramp(&mut self, first: Value, stride: i64) -> Value {
        let (ty, width) = (self.b.ty(first), self.tile.width);
        let start = if width > 1 { self.b.splat(first, width) } else { first };
        if stride == 0 {
            return start;
        }
        let steps =
            self.b.int_vector(ty.as_int(), (0..i64::from(width)).map(|lane| lane.wrapping_mul(stride)));
        if ty.is_ptr() { self.b.ptr_add(start, steps) } else { self.b.binary(BinaryOp::Add, start, steps) }
    }

    /// Runs `then` if `condition` holds and `otherwise` if not. Both give values of the same types.
    fn choose(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(known) = self.b.constant(condition) {
            return if known == 1 { then(self) } else { otherwise(self) };
        }
        let [yes, no, after] = [(); 3].map(|()| self.b.new_block());
        self.b.branch(condition, yes, no);
        self.b.block = yes;
        let (first, first_end) = (then(self), self.b.block);
        self.b.jump(after);
        self.b.block = no;
        let (second, second_end) = (otherwise(self), self.b.block);
        self.b.enter(after);
        let join = |(x, y)| self.b.emit(Op::Phi(vec![first_end, second_end]), self.b.ty(x), &[x, y]);
        first.into_iter().zip(second).map(join).collect()
    }

    fn remark(&mut self, kind: RemarkKind) {
        self.output.remarks.push(Remark { loc: self.b.loc, kind });
    }
}
