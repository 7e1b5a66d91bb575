//! Checks the operands of a launch, and picks the work that they call for.

use crate::array::Array;
use crate::catalogue::{Fold, Kind, Primitive, Role, Scalar};
use crate::element::{Add, Element, Max, Min, Operator};
use crate::fold::{Reduce, Scan};
use crate::partition::Sort;
use crate::plan::Plan;
use crate::select::{Compact, RunLengths};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// A pointer argument.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub address: usize,
    /// The bytes from there to the end of its memory, where that is known.
    pub room: Option<usize>,
}

impl Primitive {
    /// The work for `count` elements, with one operand for each parameter.
    pub fn plan(self, operands: &[Operand], count: usize) -> Result<Plan, Error> {
        self.check(operands, count).map_err(|reason| Error(format!("{}: {reason}", self.name())))?;
        Ok(match self.element {
            Scalar::Int => self.typed_plan::<i32>(operands, count),
            Scalar::Uint => self.typed_plan::<u32>(operands, count),
            Scalar::Long => self.typed_plan::<i64>(operands, count),
            Scalar::Ulong => self.typed_plan::<u64>(operands, count),
            Scalar::Float => self.typed_plan::<f32>(operands, count),
            Scalar::Double => self.typed_plan::<f64>(operands, count),
            Scalar::Uchar => unreachable!("only flags are bytes"),
        })
    }

    fn check(self, operands: &[Operand], count: usize) -> Result<(), String> {
        if !(1..=self.max_count()).contains(&count) {
            return Err(format!("it takes 1 to {} elements, not {count}", self.max_count()));
        }
        let parameters = self.parameters();
        let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
        for (&(name, scalar, role), &Operand { address, room }) in parameters.iter().zip(operands) {
            let bytes = scalar.bytes() * if role == Role::Result { 1 } else { count };
            let room = room.unwrap_or(usize::MAX - address);
            if address == 0 {
                return Err(format!("`{name}` is null"));
            } else if !address.is_multiple_of(scalar.bytes()) {
                return Err(format!("`{name}` is not aligned to {} bytes", scalar.bytes()));
            } else if room < bytes {
                return Err(format!("`{name}` has {room} bytes, and needs {bytes}"));
            }
            let span = address..address + bytes;
            for (index, earlier) in spans.iter().enumerate() {
                let is_harmless = role == Role::Input || (role == Role::Replacing(index) && span == *earlier);
                if span.start < earlier.end && earlier.start < span.end && !is_harmless {
                    return Err(format!("`{name}` overlaps `{}`", parameters[index].0));
                }
            }
            spans.push(span);
        }
        Ok(())
    }

    fn typed_plan<T: Element>(self, operands: &[Operand], count: usize) -> Plan {
        fn at<T>(operands: &[Operand], index: usize) -> Array<T> {
            Array::at(operands[index].address)
        }
        fn pairs<T: Element, V: Copy + 'static>(o: &[Operand], count: usize) -> Plan {
            Plan::new(Sort::<T::Bits, V>::new(T::ORDER, (at(o, 0), at(o, 1)), (at(o, 2), at(o, 3)), count))
        }
        fn fold<T: Element, O: Operator>(kind: Kind, o: &[Operand], count: usize) -> Plan {
            match kind {
                Kind::Reduce(_) => Plan::new(Reduce::<T, O>::new(at(o, 0), at(o, 1), count)),
                _ => Plan::new(Scan::<T, O>::new(
                    at(o, 0),
                    at(o, 1),
                    count,
                    matches!(kind, Kind::InclusiveScan(_)),
                )),
            }
        }
        let o = operands;
        match self.kind {
            Kind::Reduce(operator) | Kind::InclusiveScan(operator) | Kind::ExclusiveScan(operator) => {
                match operator {
                    Fold::Add => fold::<T::Summed, Add>(self.kind, o, count),
                    Fold::Min => fold::<T, Min>(self.kind, o, count),
                    Fold::Max => fold::<T, Max>(self.kind, o, count),
                }
            }
            Kind::Sort => {
                let [from, to] = [0, 1].map(|index| (at::<T::Bits>(o, index), at::<()>(o, index)));
                Plan::new(Sort::new(T::ORDER, from, to, count))
            }
            Kind::SortPairs(Scalar::Uint) => pairs::<T, u32>(o, count),
            Kind::SortPairs(_) => pairs::<T, u64>(o, count),
            Kind::Compact => Plan::selecting(
                Compact::<T::Bits> { input: at(o, 0), flags: at(o, 1), output: at(o, 2) },
                count,
                at(o, 3),
            ),
            Kind::RunLengthEncode => Plan::selecting(
                RunLengths::<T::Bits> { input: at(o, 0), values: at(o, 1), lengths: at(o, 2), count },
                count,
                at(o, 3),
            ),
        }
    }
}
