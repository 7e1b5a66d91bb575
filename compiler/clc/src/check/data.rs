//! Turns the initialiser of a variable with static storage into bytes and pointers.

use ferrocl_ir::Linkage;
use ferrocl_ir::source::AddressSpace;
use ferrocl_preprocess::Span;

use crate::limits;
use crate::parse::{Parsed, Parser};
use crate::tree::{Data, ExprKind, Node, Operator, Part, StaticId};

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
            let (id, start) = self.object_address(value)?;
            let source = &self.program.statics[id];
            let is_inside = start >= 0 && start as u64 + size <= source.ty.size();
            let Some(known) = source.data.as_ref().filter(|_| source.ty.is_read_only() && is_inside) else {
                return self.not_constant(value);
            };
            let start = start as u64;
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
            data.pointers.insert(offset, self.pointer_value(value)?);
            data.room(offset, 8);
        }
        Ok(())
    }

    fn not_constant<T>(&mut self, value: Node<'a>) -> Parsed<T> {
        self.fail(value.span, "this initialiser must be a constant")
    }

    fn pointer_value(&mut self, value: Node<'a>) -> Parsed<(StaticId, i64)> {
        let (base, count, stride) = match value.kind {
            _ if !value.ty.is_scalar() || value.ty.is_floating() || value.ty.size() != 8 => {
                return self.not_constant(value);
            }
            ExprKind::Address(object) => return self.object_address(object),
            ExprKind::Convert(inner) | ExprKind::Reinterpret(inner) => return self.pointer_value(inner),
            ExprKind::Offset(base, count) => {
                (base, count, value.ty.pointee().map_or(1, |ty| ty.size() as i64))
            }
            ExprKind::Binary(Operator::Add, base, count) => (base, count, 1),
            ExprKind::Binary(Operator::Sub, base, count) => (base, count, -1),
            _ => return self.not_constant(value),
        };
        let Some(count) = count.lane(0) else { return self.not_constant(count) };
        let (id, offset) = self.pointer_value(base)?;
        Ok((id, offset.wrapping_add(stride.wrapping_mul(count as i64))))
    }

    fn object_address(&mut self, object: Node<'a>) -> Parsed<(StaticId, i64)> {
        match object.kind {
            ExprKind::Static(id) | ExprKind::String(id) if object.ty.space() != AddressSpace::Local => {
                Ok((id, 0))
            }
            ExprKind::Deref(pointer) => self.pointer_value(pointer),
            ExprKind::Member(whole, at) => {
                self.object_address(whole).map(|(id, offset)| (id, offset.wrapping_add(at as i64)))
            }
            ExprKind::Literal(parts) if object.ty.space() != AddressSpace::Private => {
                let id = self.new_static("literal", object.ty, Linkage::Internal, object.span);
                self.program.statics[id].data = Some(self.evaluate(parts)?);
                Ok((id, 0))
            }
            _ => self.not_constant(object),
        }
    }
}
