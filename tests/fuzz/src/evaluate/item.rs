//! Expressions and simple statements, as one work-item sees them.

use std::ops::Range;

use super::Problem;
use super::arithmetic::{self, Lane, Outcome, Value};
use super::memory::{Access, Byte, Memory, decode, encode};
use crate::ast::*;
use crate::case::Grid;
use crate::types::{Scalar, Space, Type};

pub struct Item<'a> {
    pub program: &'a Program,
    pub grid: &'a Grid,
    pub memory: &'a mut Memory,
    /// Each variable's address. Private ones count from `frame`; there is no recursion, so one frame holds all.
    pub addresses: &'a [usize],
    pub frame: usize,
    pub position: Position,
}

#[derive(Clone, Copy)]
pub struct Position {
    pub group: [usize; 3],
    /// Smaller than the launch's in a last, partial group.
    pub group_size: [usize; 3],
    pub linear: usize,
}

/// An address, and the array that it may not leave.
pub struct Place {
    address: usize,
    within: Range<usize>,
}

impl Place {
    pub fn start_of(within: Range<usize>) -> Place {
        Place { address: within.start, within }
    }

    pub fn pointer(&self) -> Value {
        let mut value = Value::default();
        value[..3]
            .copy_from_slice(&[self.address, self.within.start, self.within.end].map(|end| Lane(end as u64)));
        value
    }
}

impl Item<'_> {
    pub fn variable(&self, id: usize) -> Range<usize> {
        let variable = &self.program.variables[id];
        let start = self.addresses[id] + if variable.space == Space::Private { self.frame } else { 0 };
        start..start + variable.ty.size()
    }

    /// Gives a variable its initial value, or none.
    pub fn declare(&mut self, id: usize) -> Result<(), Problem> {
        let place = self.variable(id);
        self.memory.bytes[place].fill(None);
        self.program.variables[id].initial.as_ref().map_or(Ok(()), |value| self.set(id, value))
    }

    pub fn set(&mut self, id: usize, value: &Expr) -> Result<(), Problem> {
        let (bytes, place) = (self.bytes(value)?, self.variable(id));
        self.memory.bytes[place].copy_from_slice(&bytes);
        Ok(())
    }

    pub fn execute(&mut self, Stmt { kind, target, args, .. }: &Stmt) -> Result<(), Problem> {
        match (kind, target) {
            (Kind::Assign, Some(target)) if target.ty.is_number() => {
                let mut value = self.value(&args[0])?;
                if target.ty.is_scalar() {
                    value[0] = implicitly(value[0], args[0].ty.scalar(), target.ty.scalar())?;
                }
                self.store(target, &value)
            }
            (Kind::Assign, Some(target)) => {
                let bytes = self.bytes(&args[0])?;
                self.store_bytes(target, &bytes)
            }
            (Kind::Atomic { op, .. }, _) => {
                let address = self.pointee(&args[0])?.address;
                let mut operands = [Lane(1); 2];
                for (operand, arg) in operands.iter_mut().zip(&args[1..]) {
                    *operand = self.value(arg)?[0];
                }
                let access = match op {
                    _ if target.is_some() => Access::Exclusive,
                    Atomic::Xchg | Atomic::Cmpxchg => Access::Exclusive,
                    Atomic::Sub | Atomic::Inc => Access::Commuting(Atomic::Add as u32),
                    _ => Access::Commuting(*op as u32),
                };
                let old = self.atomic(*op, args[0].ty.element(), address, operands, access)?;
                target.as_ref().map_or(Ok(()), |target| self.store(target, &[old; 16]))
            }
            (Kind::Ticket, _) => {
                let (counter, total) = (self.pointee(&args[0])?.address, self.pointee(&args[1])?.address);
                // Tickets commute only if they all end in one total, and nobody looks at that in between.
                let [drawn, added] = [counter, total].map(|address| Access::Commuting(!(address as u32)));
                let ty = args[0].ty.element();
                let ticket = self.atomic(Atomic::Inc, ty, counter, [Lane(1); 2], added)?;
                self.atomic(Atomic::Add, ty, total, [Lane(ticket.0 * ticket.0); 2], drawn).map(drop)
            }
            _ => unreachable!("{kind:?} is no simple statement"),
        }
    }

    fn atomic(
        &mut self,
        op: Atomic,
        ty: &Type,
        address: usize,
        operands: [Lane; 2],
        access: Access,
    ) -> Result<Lane, Problem> {
        let (scalar, bytes) = (ty.scalar(), self.memory.touch(address, ty.size(), access)?);
        let old = decode(ty, bytes)?[0];
        let [a, b, c] = [old, operands[0], operands[1]].map(|lane| lane.integer(scalar));
        let new = match op {
            Atomic::Add | Atomic::Inc => a + b,
            Atomic::Sub => a - b,
            Atomic::Min => a.min(b),
            Atomic::Max => a.max(b),
            Atomic::And => a & b,
            Atomic::Or => a | b,
            Atomic::Xor => a ^ b,
            Atomic::Xchg => b,
            Atomic::Cmpxchg if a == b => c,
            Atomic::Cmpxchg => a,
        };
        encode(ty, &[Lane::of_integer(scalar, new); 16], bytes);
        Ok(old)
    }

    pub fn store(&mut self, target: &Expr, value: &Value) -> Result<(), Problem> {
        if let Op::Swizzle(lanes) = &target.op {
            let mut whole = self.value(&target.args[0])?;
            lanes.iter().zip(value).for_each(|(&lane, part)| whole[lane] = *part);
            return self.store(&target.args[0], &whole);
        }
        encode(&target.ty, value, self.access(target, Access::Exclusive)?);
        Ok(())
    }

    pub fn store_bytes(&mut self, target: &Expr, bytes: &[Byte]) -> Result<(), Problem> {
        self.access(target, Access::Exclusive)?.copy_from_slice(bytes);
        Ok(())
    }

    fn access(&mut self, place: &Expr, access: Access) -> Result<&mut [Byte], Problem> {
        let address = self.place(place)?.address;
        self.memory.touch(address, extent(place), access)
    }

    /// A value of any type, as it lies in memory.
    fn bytes(&mut self, value: &Expr) -> Result<Vec<Byte>, Problem> {
        let mut bytes = vec![None; value.ty.size()];
        match &value.ty {
            Type::Number(..) | Type::Pointer(..) => encode(&value.ty, &self.value(value)?, &mut bytes),
            _ if value.op != Op::List => bytes.copy_from_slice(self.access(value, Access::Read)?),
            ty => {
                for (position, part) in value.args.iter().enumerate() {
                    let size = part.ty.size();
                    let offset =
                        if let Type::Record(record) = ty { record.offset(position) } else { position * size };
                    bytes[offset..offset + size].copy_from_slice(&self.bytes(part)?);
                }
            }
        }
        Ok(bytes)
    }

    fn pointee(&mut self, pointer: &Expr) -> Result<Place, Problem> {
        if let Type::Array(..) = pointer.ty {
            let address = self.place(pointer)?.address;
            return Ok(Place::start_of(address..address + pointer.ty.size()));
        }
        let [address, start, end, ..] = self.value(pointer)?.map(|lane| lane.0 as usize);
        Ok(Place { address, within: start..end })
    }

    fn place(&mut self, place: &Expr) -> Result<Place, Problem> {
        match (&place.op, place.args.first().map(|base| &base.ty)) {
            (Op::Variable(id), _) => Ok(Place::start_of(self.variable(*id))),
            (Op::Field(field), Some(Type::Record(record))) => {
                let address = self.place(&place.args[0])?.address + record.offset(*field);
                Ok(Place::start_of(address..address + place.ty.size()))
            }
            (Op::Index(bound) | Op::VectorAt(bound), _) => {
                let Place { address, within } = self.pointee(&place.args[0])?;
                let mut index = self.integer(&place.args[1])?;
                if let Some(bound) = bound.filter(|bound| !(0..bound.len as i128).contains(&index)) {
                    let (len, unsigned) =
                        (bound.len as i128, place.args[1].ty.scalar().promoted().unsigned());
                    index = if bound.clamps { index.clamp(0, len - 1) } else { unsigned.wrap(index) % len };
                    place.guarded.set(true);
                }
                let size = extent(place) as i128;
                let address = address as i128 + index * size;
                let inside = within.start as i128 <= address && address + size <= within.end as i128;
                inside.then_some(Place { address: address as usize, within }).ok_or(Problem::OutOfBounds)
            }
            _ => Err(Problem::Malformed),
        }
    }

    pub fn integer(&mut self, value: &Expr) -> Result<i128, Problem> {
        Ok(self.value(value)?[0].integer(value.ty.scalar()))
    }

    pub fn holds(&mut self, condition: &Expr) -> Result<bool, Problem> {
        Ok(self.value(condition)?[0].is_true(condition.ty.scalar()))
    }

    /// A scalar fills every lane, ready to meet a vector.
    pub fn value(&mut self, value: &Expr) -> Result<Value, Problem> {
        let Expr { op, ty, args, .. } = value;
        let (scalar, lanes) = ty.shape();
        let mut result = Value::default();
        match op {
            Op::Constant(eighths) if scalar.is_real() => {
                result[0] = Lane::of_real(scalar, *eighths as f64 / 8.0)
            }
            Op::Constant(constant) => result[0] = Lane::of_integer(scalar, *constant),
            Op::Variable(_) | Op::Index(_) | Op::VectorAt(_) | Op::Field(_) => {
                result = decode(ty, self.access(value, Access::Read)?)?;
            }
            Op::Swizzle(picked) => {
                let whole = self.value(&args[0])?;
                result.iter_mut().zip(picked).for_each(|(part, &lane)| *part = whole[lane]);
            }
            Op::Address => result = self.place(&args[0])?.pointer(),
            Op::Query(query, axis) => result[0] = Lane(self.query(*query, *axis) as u64),
            Op::Not => result[0] = Lane((!self.holds(&args[0])?).into()),
            Op::Binary(Binary::Both) => {
                result[0] = Lane((self.holds(&args[0])? && self.holds(&args[1])?).into())
            }
            Op::Binary(Binary::Either) => {
                result[0] = Lane((self.holds(&args[0])? || self.holds(&args[1])?).into())
            }
            Op::Conditional => {
                let taken = if self.holds(&args[0])? { 1 } else { 2 };
                result = self.value(&args[taken])?;
            }
            Op::Reinterpret => result = decode(ty, &self.bytes(&args[0])?)?,
            Op::Library(function @ (Library::Any | Library::All)) => {
                let (scalar, lanes) = args[0].ty.shape();
                let set = self.value(&args[0])?[..lanes].iter().filter(|lane| lane.top_bit(scalar)).count();
                result[0] = Lane(if *function == Library::Any { set > 0 } else { set == lanes }.into());
            }
            Op::List => {
                let mut filled = 0;
                for part in args {
                    result[filled..].copy_from_slice(&self.value(part)?[..16 - filled]);
                    filled += part.ty.lanes();
                }
            }
            _ => {
                let mut operands = [Value::default(); 3];
                for (operand, arg) in operands.iter_mut().zip(args) {
                    *operand = self.value(arg)?;
                }
                for (lane, result) in result[..lanes].iter_mut().enumerate() {
                    let guarded;
                    (*result, guarded) =
                        lane_of(value, [operands[0][lane], operands[1][lane], operands[2][lane]])?;
                    value.guarded.set(value.guarded.get() || guarded);
                }
            }
        }
        Ok(if lanes == 1 { [result[0]; 16] } else { result })
    }

    fn query(&self, query: Query, axis: usize) -> usize {
        let (grid, Position { group, group_size, linear }) = (self.grid, self.position);
        let local_id = linear / group_size[..axis].iter().product::<usize>() % group_size[axis];
        let (items, sub_group) =
            (group_size.iter().product::<usize>(), self.program.sub_group_size.unwrap_or(1));
        match query {
            Query::GlobalId => grid.offset[axis] + group[axis] * grid.local[axis] + local_id,
            Query::GlobalSize => grid.global[axis],
            Query::GlobalOffset => grid.offset[axis],
            Query::LocalId => local_id,
            Query::LocalSize => group_size[axis],
            Query::GroupId => group[axis],
            Query::NumGroups => grid.global[axis].div_ceil(grid.local[axis]),
            Query::SubGroupId => linear / sub_group,
            Query::SubGroupLocalId => linear % sub_group,
            Query::SubGroupSize => sub_group.min(items - linear / sub_group * sub_group),
            Query::NumSubGroups => items.div_ceil(sub_group),
        }
    }
}

/// The bytes that an access covers: `vload3` has no padding.
fn extent(place: &Expr) -> usize {
    match place.op {
        Op::VectorAt(_) => place.ty.lanes() * place.ty.scalar().size(),
        _ => place.ty.size(),
    }
}

/// A conversion that the text does not show, and so cannot guard.
fn implicitly(lane: Lane, from: Scalar, to: Scalar) -> Result<Lane, Problem> {
    let (lane, undefined) = arithmetic::convert(lane, from, to);
    if undefined { Err(Problem::Unspecified) } else { Ok(lane) }
}

fn lane_of(Expr { op, ty, args, .. }: &Expr, operands: [Lane; 3]) -> Result<Outcome, Problem> {
    let ([a, b, c], from, to) = (operands, args[0].ty.scalar(), ty.scalar());
    Ok(match op {
        Op::Negate => arithmetic::negate(to, implicitly(a, from, to)?),
        Op::Complement => (Lane::of_integer(to, !a.integer(from)), false),
        Op::Cast => arithmetic::convert(a, from, to),
        Op::Saturate => (arithmetic::saturate(a, from, to).0, false),
        Op::Binary(op) => {
            let right = args[1].ty.scalar();
            let common = match op {
                _ if *op < Binary::Lt => to,
                _ if ty.is_scalar() => from.common(right),
                _ => from,
            };
            let (a, b) = (implicitly(a, from, common)?, implicitly(b, right, common)?);
            if *op < Binary::Lt {
                return Ok(arithmetic::binary(*op, common, a, b));
            }
            let truth = i128::from(arithmetic::compare(*op, common, a, b));
            (Lane::of_integer(to, if ty.is_scalar() { truth } else { -truth }), false)
        }
        Op::Library(Library::Select) => {
            let second = if ty.is_scalar() { c.0 != 0 } else { c.top_bit(to) };
            (if second { b } else { a }, false)
        }
        Op::Library(function) if from.is_real() => arithmetic::real_function(*function, from, operands)?,
        Op::Library(function) => arithmetic::integer_function(*function, from, operands)?,
        _ => unreachable!("{op:?} does not work lane by lane"),
    })
}
