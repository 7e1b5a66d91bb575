//! The typedefs and enumerators that every program has. Their scope is outside the file's, so it may reuse them.

use std::cell::Cell;

use bumpalo::Bump;
use ferrocl_ir::source::{AccessMode, ImageKind, Number, NumberKind};
use ferrocl_preprocess::{Span, Symbols};

use super::Parser;
use super::scope::Entity;
use crate::types::{Array, Field, Kind, Layout, Record, Ty};

const SCALARS: [(&str, Number); 15] = [
    ("char", Number::CHAR),
    ("uchar", Number::UCHAR),
    ("short", Number::SHORT),
    ("ushort", Number::USHORT),
    ("int", Number::INT),
    ("uint", Number::UINT),
    ("long", Number::LONG),
    ("ulong", Number::ULONG),
    ("half", Number::HALF),
    ("float", Number::FLOAT),
    ("double", Number::DOUBLE),
    ("size_t", Number::ULONG),
    ("ptrdiff_t", Number::LONG),
    ("intptr_t", Number::LONG),
    ("uintptr_t", Number::ULONG),
];

const ENUMERATORS: [(&str, u64); 11] = [
    ("memory_order_relaxed", 0),
    ("memory_order_acquire", 2),
    ("memory_order_release", 3),
    ("memory_order_acq_rel", 4),
    ("memory_order_seq_cst", 5),
    ("memory_scope_work_item", 0),
    ("memory_scope_work_group", 1),
    ("memory_scope_device", 2),
    ("memory_scope_all_svm_devices", 3),
    ("memory_scope_all_devices", 3),
    ("memory_scope_sub_group", 4),
];

pub const VECTOR_WIDTHS: [u8; 5] = [2, 3, 4, 8, 16];

/// The scalar or vector type that is called `name`.
pub fn number_named(name: &str) -> Option<Number> {
    SCALARS.iter().find_map(|&(scalar, number)| match name.strip_prefix(scalar)? {
        "" => Some(number),
        digits if scalar.ends_with("_t") || digits.starts_with('0') => None,
        digits => Some(number.with_lanes(digits.parse().ok().filter(|lanes| VECTOR_WIDTHS.contains(lanes))?)),
    })
}

pub fn ndrange<'a>(arena: &'a Bump, symbols: &Symbols) -> Ty<'a> {
    let sizes = Kind::Array(arena.alloc(Array { element: Number::ULONG.into(), length: Some(3) })).into();
    let fields = [
        ("workDimension", Number::UINT.into(), 0),
        ("globalWorkOffset", sizes, 8),
        ("globalWorkSize", sizes, 32),
        ("localWorkSize", sizes, 56),
    ]
    .map(|(name, ty, offset)| Field { name: symbols.find(name), ty, offset });
    let mut names: Vec<_> = (0..).zip(&fields).filter_map(|(i, field)| Some((field.name?, i))).collect();
    names.sort_unstable();
    let layout =
        Layout { fields: arena.alloc(fields), names: arena.alloc_slice_copy(&names), size: 80, align: 8 };
    let (alias, layout) = (Cell::new(Some("ndrange_t")), Cell::new(Some(&*arena.alloc(layout))));
    Kind::Record(arena.alloc(Record { is_union: false, tag: None, alias, layout })).into()
}

impl<'a> Parser<'a, '_> {
    pub(super) fn declare_prelude(&mut self) {
        for (name, number) in SCALARS {
            self.predeclare_type(name, Kind::Number(number));
            if number.bits >= 32 || number.kind == NumberKind::Float {
                self.predeclare_type(&format!("atomic_{name}"), Kind::Atomic(number));
            }
            for lanes in VECTOR_WIDTHS.into_iter().filter(|_| !name.ends_with("_t")) {
                self.predeclare_type(&format!("{name}{lanes}"), Kind::Number(number.with_lanes(lanes)));
            }
        }
        for (name, kind) in ImageKind::NAMED {
            self.predeclare_type(name, Kind::Image(kind, AccessMode::ReadOnly));
        }
        let others = [
            ("sampler_t", Kind::Sampler),
            ("event_t", Kind::Event),
            ("reserve_id_t", Kind::ReserveId),
            ("queue_t", Kind::Queue),
            ("clk_event_t", Kind::ClkEvent),
            ("ndrange_t", self.ndrange.kind),
            ("atomic_flag", Kind::Atomic(Number::INT)),
            ("cl_mem_fence_flags", Kind::Number(Number::UINT)),
            ("memory_order", Kind::Number(Number::INT)),
            ("memory_scope", Kind::Number(Number::INT)),
            ("kernel_enqueue_flags_t", Kind::Number(Number::INT)),
            ("clk_profiling_info", Kind::Number(Number::INT)),
        ];
        for (name, kind) in others {
            self.predeclare_type(name, kind);
        }
        for (name, value) in ENUMERATORS {
            self.predeclare(name, Entity::Enumerator(value, Number::INT));
        }
    }

    fn predeclare_type(&mut self, name: &str, kind: Kind<'a>) {
        self.predeclare(name, Entity::Typedef(kind.into()));
    }

    fn predeclare(&mut self, name: &str, entity: Entity<'a>) {
        if let Some(symbol) = self.symbols.find(name) {
            self.scopes.bind(symbol, Span::default(), entity);
        }
    }
}
