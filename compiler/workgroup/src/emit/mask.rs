//! Which lanes are active, and work on them one at a time.

use ferrocl_ir::{BinaryOp, Builder, IntPredicate, Op, Type, UnaryOp, Value};
use smallvec::SmallVec;

use super::Emitter;
use crate::analysis::shape::Spread;

/// One value for each vector of the tile.
pub type Mask = SmallVec<[Value; 4]>;

/// Lane `lane` of `value`, which may be a scalar that all lanes share.
fn pick(b: &mut Builder, value: Value, lane: Value) -> Value {
    let ty = b.ty(value);
    if ty.is_vector() { b.emit(Op::Extract, ty.element(), &[value, lane]) } else { value }
}

/// A vector's lanes in memory. LLVM would store it again for each lane that a loop picks.
fn table_of(b: &mut Builder, value: Value) -> Option<Value> {
    let ty = b.ty(value);
    (ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64)).then(|| {
        let align = ty.bytes().next_power_of_two().min(64);
        let table = Builder::new(b.function).alloca(ty.bytes().into(), align);
        b.store(table, value, align);
        table
    })
}

impl Emitter<'_, '_> {
    pub(super) fn full_mask(&mut self) -> Mask {
        let on = self.b.int(self.wide(Type::BOOL), 1);
        Mask::from_elem(on, self.tile.vectors())
    }

    pub(super) fn is_full(&self, mask: Value) -> bool {
        self.b.constant(mask) == Some(1)
    }

    /// The active lanes in which a source condition is `wanted`.
    pub(super) fn mask_where(&mut self, condition: Value, wanted: bool) -> Mask {
        let vectors = self.tile.vectors();
        let narrow = |vector: usize| {
            let lanes = self.lanes(condition, vector);
            let lanes = if wanted { lanes } else { self.b.not(lanes) };
            // Unlike `and`, a select keeps an inactive lane's poison out.
            let off = self.b.int(self.b.ty(lanes), 0);
            self.b.select(self.mask[vector], lanes, off)
        };
        (0..vectors).map(narrow).collect()
    }

    pub(super) fn any_lane(&mut self, mask: &[Value]) -> Value {
        let none = self.b.int(self.wide(Type::BOOL), 0);
        let union = mask.iter().fold(none, |union, &part| self.b.or(union, part));
        self.b.any(union)
    }

    /// The lanes for which the copy that `vector` uses is needed.
    pub(super) fn mask_of(&mut self, spread: Spread, vector: usize) -> Value {
        let (tile, own) = (self.tile, self.mask[vector]);
        if self.is_full(own) {
            return own;
        }
        let shares =
            |&other: &usize| other != vector && spread.copy_of(tile, other) == spread.copy_of(tile, vector);
        (0..tile.vectors()).filter(shares).fold(own, |union, other| self.b.or(union, self.mask[other]))
    }

    /// Whether any lane needs that copy.
    pub(super) fn is_needed(&mut self, spread: Spread, vector: usize) -> Value {
        if spread == Spread::NONE || self.is_full(self.mask[vector]) {
            return self.b.int(Type::BOOL, 1);
        }
        let mask = self.mask_of(spread, vector);
        self.b.any(mask)
    }

    /// `pointer`, or the scrap if no lane needs that copy.
    pub(super) fn safe_address(&mut self, pointer: Value, spread: Spread, vector: usize) -> Value {
        let needed = self.is_needed(spread, vector);
        self.b.select(needed, pointer, self.context.arena)
    }

    /// One bit for each lane, in an `i64`.
    pub(super) fn mask_bits(&mut self, mask: Value) -> Value {
        let bits = self.b.bitcast(mask, Type::int(self.tile.width));
        self.b.resize(bits, Type::I64, false)
    }

    /// The value of the last active lane, or any value if there is none.
    pub(super) fn last_active(&mut self, lanes: Value, mask: Value) -> Value {
        if self.is_full(mask) || !self.b.ty(lanes).is_vector() {
            return self.b.extract(lanes, self.tile.width - 1);
        }
        let bits = self.mask_bits(mask);
        let bits = self.b.binary_imm(BinaryOp::Or, bits, 1);
        let zeros = self.b.unary(UnaryOp::Clz, bits);
        let lane = self.b.binary_imm(BinaryOp::Xor, zeros, 63);
        pick(&mut self.b, lanes, lane)
    }

    /// Runs `body` on each active lane's share of `inputs`, in rising order, and collects its results of type `ty`.
    ///
    /// It stays a loop: the processor tracks few loads that may depend on stores, and stalls when it loses count.
    pub(super) fn by_lane(
        &mut self,
        mask: Value,
        ty: Type,
        inputs: &[Value],
        body: impl Fn(&mut Builder, &[Value]) -> Value,
    ) -> Value {
        let (width, has_result) = (self.tile.width, ty != Type::VOID);
        let blank = if has_result { self.b.int(self.wide(ty), 0) } else { self.b.undef(ty) };
        let bits = self.mask_bits(mask);
        let b = &mut self.b;
        let (left, results) = (b.variable(bits), has_result.then(|| b.variable(blank)));
        let any = b.icmp_imm(IntPredicate::Ne, bits, 0);
        b.if_then(any, |b| {
            let tables: Vec<Option<Value>> = inputs.iter().map(|&input| table_of(b, input)).collect();
            b.repeat(|b| {
                let bits = b.get(left);
                let lane = b.unary(UnaryOp::Ctz, bits);
                let share = |(&input, table): (&Value, &Option<Value>)| {
                    let (Some(table), ty) = (*table, b.ty(input).element()) else {
                        return pick(b, input, lane);
                    };
                    let offset = b.binary_imm(BinaryOp::Mul, lane, ty.bytes().into());
                    let entry = b.ptr_add(table, offset);
                    b.load(ty, entry, 1)
                };
                let shares: Vec<Value> = inputs.iter().zip(&tables).map(share).collect();
                let result = body(b, &shares);
                if let Some(results) = results {
                    let so_far = b.get(results);
                    let more = if width > 1 {
                        b.emit(Op::Insert, b.ty(so_far), &[so_far, result, lane])
                    } else {
                        result
                    };
                    b.set(results, more);
                }
                let below = b.binary_imm(BinaryOp::Sub, bits, 1);
                let rest = b.and(bits, below);
                b.set(left, rest);
                b.icmp_imm(IntPredicate::Ne, rest, 0)
            });
        });
        results.map_or(blank, |results| b.get(results))
    }
}
