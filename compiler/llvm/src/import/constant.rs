//! Constants.

use ferrocl_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};

use super::{Importer, machine_type, unsupported};
use crate::Error;
use crate::export::global_of_symbol;
use crate::raw::{Constant, Shape, Val};

impl<'c> Importer<'_, '_, 'c> {
    pub(super) fn constant(&mut self, constant: Val<'c>) -> Result<Value, Error> {
        let ty = machine_type(constant.ty())?;
        Ok(match constant.constant() {
            Constant::Undefined => self.b.undef(ty),
            Constant::Zero => self.b.bits(ty, 0),
            Constant::Int | Constant::Float => self.wide(ty, &self.shared.unit.words(constant, ty)),
            Constant::Aggregate if matches!(constant.ty().shape(), Shape::Struct) => {
                let parts = self.parts(constant, 2)?;
                self.pair(parts[0], parts[1])
            }
            Constant::Aggregate => {
                let lanes = self.parts(constant, ty.lanes)?;
                self.constant_vector(ty, &lanes)
            }
            Constant::Expression => self.instruction(constant)?,
            Constant::Global => {
                let id = global_of_symbol(constant.name()).ok_or_else(|| unsupported("a new global"))?;
                self.b.emit(Op::Global(id), ty, &[])
            }
            Constant::Other => return Err(unsupported("an unknown kind of constant")),
        })
    }

    fn parts(&mut self, constant: Val<'c>, count: u16) -> Result<Vec<Value>, Error> {
        let part =
            |index| self.value(constant.part(index).ok_or_else(|| unsupported("a constant without parts"))?);
        (0..count.into()).map(part).collect()
    }

    /// A constant holds 64 bits, so a wider one is put together from its words.
    fn wide(&mut self, ty: Type, words: &[u64]) -> Value {
        let mut sum = self.b.bits(ty, words[0]);
        for (position, &word) in (0..).step_by(64).zip(words).skip(1).filter(|(_, word)| **word != 0) {
            let (word, position) = (self.b.bits(ty, word), self.b.bits(ty, position));
            let shifted = self.b.shl(word, position);
            sum = self.b.or(sum, shifted);
        }
        sum
    }

    fn constant_vector(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let defined =
            || lanes.iter().filter(|&&lane| self.b[lane].op != Op::Undef).map(|&lane| self.b.constant(lane));
        if defined().any(|bits| bits.is_none()) {
            return self.b.vector(lanes);
        }
        let filler = defined().flatten().next().unwrap_or(0);
        let bits: Vec<i64> =
            lanes.iter().map(|&lane| self.b.constant(lane).unwrap_or(filler) as i64).collect();
        self.b.int_vector(ty.element(), bits)
    }

    /// The stand-in for `{value, flag}` that `machine_type` describes.
    pub(super) fn pair(&mut self, value: Value, flag: Value) -> Value {
        let ty = self.b.ty(value);
        let double = ty.with_element(Type::int(2 * ty.bits()));
        let [low, high] = [value, flag].map(|part| self.b.cast(CastOp::ZExt, part, double));
        let width = self.b.bits(double, ty.bits().into());
        let high = self.b.shl(high, width);
        let pair = self.b.flagged(BinaryOp::Or, low, high, Flags::DISJOINT);
        self.pairs.insert(pair, [value, flag]);
        pair
    }

    pub(super) fn members(&mut self, pair: Value) -> [Value; 2] {
        if let Some(members) = self.pairs.get(&pair) {
            return *members;
        }
        let double = self.b.ty(pair);
        let width = self.b.bits(double, (double.bits() / 2).into());
        let high = self.b.lshr(pair, width);
        [self.b.resize(pair, Type::int(double.bits() / 2), false), self.b.resize(high, Type::BOOL, false)]
    }
}
