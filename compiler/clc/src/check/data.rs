//! Turns the initialiser of a variable with static storage into bytes and pointers.

use ferrocl_ir::Linkage;
use ferrocl_ir::source::AddressSpace;
use ferrocl_preprocess::Span;

use crate::limits;
use crate::parse::{Parsed, Parser};
use crate::tree::{Data, Expr, ExprKind, Node, Operator, Part, StaticId};
use crate::types::Kind;

impl Data {
    /// Zeroes a range, as far as anything has been put there.
    pub fn clear(&mut self, offset: u64, size: u64) {
        let [start, end] = [offset, offset + size].map(|at| self.bytes.len().min(at as usize));
        self.bytes[start..end].fill(0);
        self.pointers.extract_if(offset.saturating_sub(7)..offset + size, |_, _| true).for_each(drop);
    }

    fn room(&mut self, offset: u64, size: usize) -> &mut [u8] {
        let (start, end) = (offset as usize, offset as usize + size);
        self.bytes.resize(end.max(self.bytes.len()), 0);
        &mut self.bytes[start..end]
    }

    pub fn put_constant(&mut self, offset: u64, value: Node) {
        let ty = value.ty.representation();
        let width = usize::from(ty.bits / 8);
        for (lane, bytes) in self.room(offset, width * usize::from(ty.lanes)).chunks_mut(width).enumerate() {
            bytes.copy_from_slice(&value.lane(lane).unwrap_or(0).to_le_bytes()[..width]);
        }
    }
}

impl<'a> Parser<'a, '_> {
    pub fn evaluate(&mut self, parts: &[Part<'a>]) -> Parsed<Data> {
        let mut data = Data::default();
        self.put_parts(&mut data, 0, parts)?;
        self.initial_bytes += data.bytes.len() as u64;
        Ok(data)
    }

    pub fn spend_initial_bytes(&mut self, bytes: u64, span: Span) -> Parsed<()> {
        self.check_initial_bytes(bytes, span)?;
        self.initial_bytes += bytes;
        Ok(())
    }

    fn check_initial_bytes(&mut self, more: u64, span: Span) -> Parsed<()> {
        if self.initial_bytes + more > limits::INITIAL_BYTES {
            let limit = limits::INITIAL_BYTES;
            return self
                .fail(span, format!("the initialised data is larger than the limit of {limit} bytes"));
        }
        Ok(())
    }

    fn put_parts(&mut self, data: &mut Data, base: u64, parts: &[Part<'a>]) -> Parsed<()> {
        for &part in parts {
            match part {
                Part::Zeros { offset, size } => data.clear(base + offset, size),
                Part::Value { offset, value } => self.put(data, base + offset, value)?,
            }
        }
        Ok(())
    }

    fn put(&mut self, data: &mut Data, offset: u64, value: Node<'a>) -> Parsed<()> {
        let size = value.ty.size();
        data.clear(offset, size);
        if let ExprKind::Literal(parts) = value.kind {
            return self.put_parts(data, offset, parts);
        }
        self.check_initial_bytes(offset + size, value.span)?;
        if value.is_constant() {
            data.put_constant(offset, value);
        } else if value.is_lvalue() {
            let Some((known, start)) = self.fixed_data(value) else { return self.not_constant(value) };
            let bytes = known.bytes.get(start as usize..).unwrap_or_default();
            let bytes = &bytes[..bytes.len().min(size as usize)];
            data.room(offset, bytes.len()).copy_from_slice(bytes);
            let pointers = known.pointers.range(start..(start + size).saturating_sub(7).max(start));
            data.pointers.extend(pointers.map(|(at, &target)| (at - start + offset, target)));
        } else if let ExprKind::Convert(same) = value.kind
            && same.ty.matches(value.ty)
        {
            self.put(data, offset, same)?;
        } else {
            let Some(target) = value.static_pointer() else { return self.not_constant(value) };
            data.pointers.insert(offset, target);
            data.room(offset, 8);
        }
        Ok(())
    }

    fn not_constant<T>(&mut self, value: Node<'a>) -> Parsed<T> {
        self.fail(value.span, "this initialiser must be a constant")
    }

    /// The data that holds an object which never changes, and where it starts there.
    fn fixed_data(&self, object: Node<'a>) -> Option<(&Data, u64)> {
        let (id, start) = object.static_address()?;
        let (source, start) = (&self.program.statics[id], u64::try_from(start).ok()?);
        // Another unit may replace a weak variable, but the copies of a header's sampler are all alike.
        let is_final =
            source.linkage != Linkage::Weak || matches!(source.ty.kind, Kind::Sampler | Kind::Block(_));
        let is_fixed = is_final && source.ty.is_read_only() && !source.ty.qualifiers.is_volatile;
        Some((source.data.as_ref()?, start))
            .filter(|_| is_fixed && start + object.ty.size() <= source.ty.size())
    }

    /// The value of a number or sampler in constant data.
    pub(super) fn fixed_value(&mut self, object: Node<'a>) -> Parsed<Node<'a>> {
        let (ty, width) = (object.ty, usize::from(object.ty.representation().bits / 8));
        let is_plain = ty.number().is_some() || matches!(ty.kind, Kind::Sampler);
        let Some((data, start)) = self.fixed_data(object).filter(|_| is_plain) else { return Ok(object) };
        if data.pointers.range(start.saturating_sub(7)..start + ty.size()).next().is_some() {
            return Ok(object);
        }
        let byte = |at: usize| u64::from(data.bytes.get(start as usize + at).copied().unwrap_or(0));
        let lanes: [u64; 16] =
            std::array::from_fn(|lane| (0..width).map(|i| byte(lane * width + i) << (8 * i)).sum());
        self.folded(object.kind, ty.unqualified(), object.span, |lane| {
            Some(if ty.is_bool() { lanes[lane].min(1) } else { lanes[lane] })
        })
    }
}

impl Expr<'_> {
    /// The variable and the byte of it that a constant pointer points to.
    pub(super) fn static_pointer(&self) -> Option<(StaticId, i64)> {
        let (base, count, stride) = match self.kind {
            _ if !self.ty.is_scalar() || self.ty.is_floating() || self.ty.size() != 8 => return None,
            ExprKind::Address(object) => return object.static_address(),
            ExprKind::Convert(inner) | ExprKind::Reinterpret(inner) => return inner.static_pointer(),
            ExprKind::Offset(base, count) => (base, count, self.ty.pointee()?.size() as i64),
            ExprKind::Binary(Operator::Add, base, count) => (base, count, 1),
            ExprKind::Binary(Operator::Sub, base, count) => (base, count, -1),
            _ => return None,
        };
        let (count, (id, offset)) = (count.lane(0)?, base.static_pointer()?);
        Some((id, offset.wrapping_add(stride.wrapping_mul(count as i64))))
    }

    fn static_address(&self) -> Option<(StaticId, i64)> {
        match self.kind {
            ExprKind::Static(id) | ExprKind::String(id) if self.ty.space() != AddressSpace::Local => {
                Some((id, 0))
            }
            ExprKind::Deref(pointer) => pointer.static_pointer(),
            ExprKind::Member(whole, at) => {
                whole.static_address().map(|(id, offset)| (id, offset.wrapping_add(at as i64)))
            }
            _ => None,
        }
    }
}
