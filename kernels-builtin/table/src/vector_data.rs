//! `vload` and `vstore`, and their forms that keep floats as halves.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use ferrocl_ir::{Builder, Type, Value};

use crate::arithmetic::element_address;
use crate::convert::{Rounding, float_to_float};
use crate::definition::{Definition, NumberExt, Site, WRITABLE_SPACES, parse_width, scalars, signature};

/// How the values lie in memory.
#[derive(Clone, Copy)]
struct Layout {
    lanes: u8,
    as_halves: bool,
    /// Whether each vector is aligned to its size, three lanes taking the room of four.
    is_aligned: bool,
}

pub fn define(name: &str) -> Option<Definition> {
    if let Some(rest) = name.strip_prefix("vload") {
        return Layout::parse(rest).map(load);
    }
    let (rest, rounding) = Rounding::strip(name.strip_prefix("vstore")?);
    let layout = Layout::parse(rest).filter(|layout| layout.as_halves || rounding.is_none())?;
    Some(store(layout, rounding.unwrap_or(Rounding::Nearest)))
}

impl Layout {
    fn parse(suffix: &str) -> Option<Layout> {
        let aligned = suffix.strip_prefix("a_half");
        let halves = aligned.or(suffix.strip_prefix("_half"));
        let lanes = parse_width(halves.unwrap_or(suffix)).filter(|&lanes| halves.is_some() || lanes > 1)?;
        Some(Layout { lanes, as_halves: halves.is_some(), is_aligned: aligned.is_some() })
    }

    /// The vector types that a function moves, each with the scalar that memory holds.
    fn types(self, floats: &[Number]) -> Vec<(Number, Number)> {
        if self.as_halves {
            floats.iter().map(|float| (float.with_lanes(self.lanes), Number::HALF)).collect()
        } else {
            scalars().map(|scalar| (scalar.with_lanes(self.lanes), scalar)).collect()
        }
    }

    /// The address, type and alignment of the access whose offset and pointer are operands `first` and the next.
    fn locate(self, b: &mut Builder, site: &Site, first: usize) -> (Value, Type, u32) {
        let stored = site.number(first + 1).with_lanes(self.lanes);
        let stride = if self.is_aligned { stored.size() } else { stored.machine().bytes() };
        let address = element_address(b, site.args[first + 1], site.args[first], stride);
        (address, stored.machine(), stored.element().size())
    }
}

fn load(layout: Layout) -> Definition {
    let signatures = layout.types(&[Number::FLOAT]).into_iter().flat_map(|(value, stored)| {
        let spaces = WRITABLE_SPACES.into_iter().chain([AddressSpace::Constant]);
        spaces.map(move |space| signature!(Number::ULONG, SourceType::pointer(space, stored) => value))
    });
    Definition::new(signatures, move |b, site| {
        let (address, stored, align) = layout.locate(b, site, 0);
        let value = b.load(stored, address, align);
        if layout.as_halves { float_to_float(b, value, site.returns(), Rounding::Nearest) } else { value }
    })
}

fn store(layout: Layout, rounding: Rounding) -> Definition {
    let forms = |(value, stored): (Number, Number)| -> [Signature; 4] {
        WRITABLE_SPACES.map(
            |space| signature!(value, Number::ULONG, SourceType::pointer(space, stored) => SourceType::Void),
        )
    };
    let signatures = layout.types(&[Number::FLOAT, Number::DOUBLE]).into_iter().flat_map(forms);
    Definition::procedure(signatures, move |b, site| {
        let ([value], (address, stored, align)) = (site.operands(), layout.locate(b, site, 1));
        let value = if layout.as_halves { float_to_float(b, value, stored, rounding) } else { value };
        b.store(address, value, align);
    })
}
