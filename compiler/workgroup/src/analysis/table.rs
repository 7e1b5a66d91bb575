//! Which objects are small enough to be looked up in registers.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, Module, Type};

use super::provenance::{Class, Object};
use crate::setup::{ParamKind, Setup};

pub const WORD: u32 = 4;
/// More than this many for one field, or twice as many for a record, are no quicker than loading lane by lane.
const MOST_PERMUTATIONS: u32 = 4;

pub struct Table {
    pub isa: Isa,
    pub bytes: u32,
    /// What one permutation moves: words, or bytes where the processor can.
    pub unit: Type,
}

impl Table {
    /// For a load of `fields` fields of type `element`, through a pointer of `class`.
    pub fn of(
        class: &Class,
        module: &Module,
        setup: &Setup,
        element: Type,
        access: Access,
        fields: usize,
    ) -> Option<Table> {
        let (bytes, align) = match class.objects[..] {
            [Object::Param(_, ParamKind::Buffer(facts))] => (facts.table_bytes.into(), WORD),
            [Object::Global { id, .. }] => (module.globals[id].size, module.globals[id].align),
            _ => return None,
        };
        let by_byte = element.bytes() == 1 && bytes <= 256 && setup.isa.extras().contains(&"avx512vbmi");
        let unit = if by_byte { Type::I8 } else { Type::I32 };
        let table = Table { isa: setup.isa, bytes: u16::try_from(bytes).ok()?.into(), unit };
        let has_instructions =
            setup.isa == Isa::Avx512 || (setup.isa == Isa::Avx2 && table.bytes.is_multiple_of(WORD));
        let is_within_word = element.bytes() <= WORD.min(align).min(access.align);
        let is_quick = (1..=MOST_PERMUTATIONS).contains(&table.permutations())
            && table.permutations() as usize * fields <= 2 * MOST_PERMUTATIONS as usize;
        (setup.thorough && has_instructions && is_within_word && is_quick && !access.volatile)
            .then_some(table)
    }

    /// The type of one register.
    pub fn register(&self) -> Type {
        self.unit.with_lanes((self.isa.vector_bytes() / self.unit.bytes()) as u16)
    }

    /// For each register of results.
    pub fn permutations(&self) -> u32 {
        self.bytes.div_ceil(self.isa.vector_bytes() * if self.isa == Isa::Avx512 { 2 } else { 1 })
    }
}
