//! Instructions and constant expressions.

use cranelift_entity::EntityRef;
use ferrocl_ir::{Access, BinaryOp, CastOp, Flags, FuncId, IntPredicate, Op, Type, UnaryOp, Value};
use smallvec::SmallVec;

use super::{Importer, machine_type, unsupported};
use crate::Error;
use crate::export::CAPTURE;
use crate::raw::{FloatCompare, Opcode, Shape, Val};
use crate::vocabulary::*;

impl<'c> Importer<'_, '_, 'c> {
    pub(super) fn values(
        &mut self,
        values: impl Iterator<Item = Val<'c>>,
    ) -> Result<SmallVec<[Value; 4]>, Error> {
        values.map(|value| self.value(value)).collect()
    }

    /// Emits `op` with the flags of `source`.
    pub(super) fn emit(&mut self, source: Val<'c>, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.b.emit(op, ty, args);
        self.b[value].flags = source.flags();
        value
    }

    pub(super) fn instruction(&mut self, source: Val<'c>) -> Result<Value, Error> {
        use Opcode::*;
        let ty = machine_type(source.ty())?;
        let opcode = source.opcode().ok_or_else(|| unsupported("a stray value"))?;
        if opcode == LLVMCall {
            return self.call(source, ty);
        }
        let args = self.values(source.operands())?;
        if let Some(op) = BINARY.ours(opcode) {
            return Ok(self.binary(source, op, args[0], args[1]));
        }
        if let Some(op) = CAST.ours(opcode) {
            return Ok(self.cast(source, op, args[0], ty));
        }
        let access = || Access { align: source.align(), volatile: source.is_volatile(), streaming: false };
        let op = match (opcode, &args[..]) {
            (LLVMFNeg, _) => Op::Unary(UnaryOp::FNeg),
            (LLVMFreeze, &[x]) if self.is_never_poison(x) => return Ok(x),
            (LLVMFreeze, _) => Op::Unary(UnaryOp::Freeze),
            (LLVMSelect, _) => Op::Select,
            (LLVMICmp, &[x, _]) => Op::ICmp(self.int_predicate(source, self.b.ty(x))?),
            (LLVMFCmp, _) => match FLOAT_COMPARE.ours(source.float_predicate()) {
                Some(predicate) => Op::FCmp(predicate),
                None => {
                    let always = source.float_predicate() == FloatCompare::LLVMRealPredicateTrue;
                    return Ok(self.b.bits(ty, always.into()));
                }
            },
            (LLVMAlloca, &[count]) => {
                let count =
                    self.b.constant(count).ok_or_else(|| unsupported("an array of variable length"))?;
                let size = count * self.shared.unit.size_of(source.allocated_type());
                return Ok(self.b.alloca(size, source.align()));
            }
            (LLVMLoad, _) => Op::Load(access()),
            (LLVMStore, &[value, pointer]) => {
                let op = Op::Store(access());
                return Ok(self.b.emit(op, ty, &[pointer, value]));
            }
            (LLVMGetElementPtr, _) => return self.address(source, ty, &args),
            (LLVMExtractElement, &[x, _]) if !self.b.ty(x).is_vector() => return Ok(x),
            (LLVMExtractElement, _) => Op::Extract,
            (LLVMInsertElement, &[_, lane, _]) if !ty.is_vector() => return Ok(lane),
            (LLVMInsertElement, _) => Op::Insert,
            (LLVMShuffleVector, &[x, y]) => return Ok(self.shuffle(source.picks().collect(), x, y)),
            (LLVMExtractValue, &[pair]) => return Ok(self.members(pair)[source.member() as usize % 2]),
            (LLVMInsertValue, &[pair, member]) => {
                let mut members = self.members(pair);
                members[source.member() as usize % 2] = member;
                return Ok(self.pair(members[0], members[1]));
            }
            _ => return Err(unsupported(format!("{opcode:?}"))),
        };
        Ok(self.emit(source, op, ty, &args))
    }

    fn is_never_poison(&self, value: Value) -> bool {
        matches!(self.b[value].op, Op::Cast(CastOp::FpToSi | CastOp::FpToUi) | Op::Query(_))
    }

    fn binary(&mut self, source: Val<'c>, op: BinaryOp, x: Value, y: Value) -> Value {
        let ty = self.b.ty(x);
        // LLVM writes the sign extension of the low half as two shifts, which would hide a stride.
        if (op, ty.bits(), self.b.constant(y)) == (BinaryOp::AShr, 64, Some(32))
            && let (Op::Binary(BinaryOp::Shl), &[whole, amount]) = (&self.b[x].op, &self.b[x].args[..])
            && self.b.constant(amount) == Some(32)
        {
            let low = self.b.resize(whole, Type::I32, true);
            return self.b.resize(low, Type::I64, true);
        }
        self.emit(source, Op::Binary(op), ty, &[x, y])
    }

    /// Where signed and unsigned agree this takes signed, which x86 converts and indexes with more cheaply.
    fn cast(&mut self, source: Val<'c>, op: CastOp, x: Value, ty: Type) -> Value {
        let (from, operand) = (self.b.ty(x), &self.b[x]);
        if from == ty {
            return x;
        }
        if matches!(op, CastOp::ZExt | CastOp::SExt)
            && (&operand.op, ty) == (&Op::Cast(CastOp::Trunc), Type::I64)
            && source.operand(0).opcode() == Some(Opcode::LLVMCall)
            && matches!(self.b[operand.args[0]].op, Op::Query(_))
        {
            return operand.args[0];
        }
        let wraps = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
        let counts_unsigned = operand.flags & wraps == Flags::NO_UNSIGNED_WRAP;
        let op = match op {
            CastOp::ZExt if from.bits() == 32 && !counts_unsigned && source.converts_non_negative() => {
                CastOp::SExt
            }
            CastOp::UiToFp if source.converts_non_negative() => CastOp::SiToFp,
            op => op,
        };
        self.emit(source, Op::Cast(op), ty, &[x])
    }

    fn int_predicate(&self, source: Val<'c>, ty: Type) -> Result<IntPredicate, Error> {
        use IntPredicate::*;
        let predicate =
            INT_COMPARE.ours(source.int_predicate()).ok_or_else(|| unsupported("a comparison"))?;
        Ok(match predicate {
            _ if !ty.is_int() || !source.compares_same_signs() => predicate,
            Ult => Slt,
            Ule => Sle,
            Ugt => Sgt,
            Uge => Sge,
            _ => predicate,
        })
    }

    fn shuffle(&mut self, picks: Vec<u32>, x: Value, y: Value) -> Value {
        if picks.iter().all(|&pick| pick == 0)
            && let (Op::Insert, &[_, lane, index]) = (&self.b[x].op, &self.b[x].args[..])
            && self.b.constant(index) == Some(0)
        {
            return self.b.splat(lane, picks.len() as u16);
        }
        self.b.shuffle(x, y, picks)
    }

    fn address(&mut self, source: Val<'c>, ty: Type, args: &[Value]) -> Result<Value, Error> {
        let unit = self.shared.unit;
        let flags = if source.has_signed_offset() { Flags::NO_SIGNED_WRAP } else { Flags::empty() };
        let mut pointer = self.spread(args[0], ty);
        let mut stepped = source.indexed_type();
        for (position, &index) in args[1..].iter().enumerate() {
            if position > 0 {
                if let Shape::Struct = stepped.shape() {
                    let field = self.b.constant(index).ok_or_else(|| unsupported("a variable field"))? as u32;
                    pointer = self.b.ptr_offset(pointer, unit.offset_of(stepped, field) as i64);
                    stepped = stepped.field(field);
                    continue;
                }
                stepped = stepped.element();
            }
            let index = self.b.resize(index, Type::I64, true);
            let index = self.spread(index, ty);
            let size = unit.size_of(stepped);
            let factor = self.b.bits(ty.as_int(), size);
            let bytes = match self.b.constant(index) {
                None if size > 1 => self.b.flagged(BinaryOp::Mul, index, factor, flags),
                _ => self.b.mul(index, factor),
            };
            pointer = self.b.ptr_add(pointer, bytes);
        }
        Ok(pointer)
    }

    /// `value` with as many lanes as `ty`.
    fn spread(&mut self, value: Value, ty: Type) -> Value {
        if self.b.ty(value).is_vector() { value } else { self.b.splat(value, ty.lanes) }
    }

    fn call(&mut self, source: Val<'c>, ty: Type) -> Result<Value, Error> {
        let callee = source.callee();
        if callee.name() == CAPTURE {
            return Ok(self.b.undef(ty));
        }
        if let Some(base) = intrinsic_base(callee.name()) {
            return self.intrinsic(source, base, ty);
        }
        let args = self.values(source.arguments())?;
        let op = self.shared.opaque.op(callee.name()).cloned().unwrap_or_else(|| {
            let functions = &mut self.shared.functions;
            Op::Call(*self.shared.ids.entry(callee).or_insert_with(|| {
                functions.push(callee);
                FuncId::new(functions.len() - 1)
            }))
        });
        if let Op::Cast(cast) = op {
            return Ok(self.b.cast(cast, args[0], ty));
        }
        if let (Op::Query(query), Type::I32) = (&op, ty) {
            let answer = self.b.query(*query);
            let small = self.b.emit(Op::Cast(CastOp::Trunc), ty, &[answer]);
            self.b[small].flags = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP;
            return Ok(small);
        }
        Ok(self.emit(source, op, ty, &args))
    }
}
