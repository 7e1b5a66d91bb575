//! The source's variables, as DWARF.
//!
//! A variable lives in the work-item's private memory, so the debugger finds it through a stack slot that holds its
//! address. Each variable opens a lexical block, and an instruction belongs to the blocks that its place lies in.

use std::sync::Arc;

use ferrocl_ir::debug::{DebugType, NamedVariable};
use ferrocl_ir::source::NumberKind;
use ferrocl_ir::{Function, Loc, Op, Type};
use inkwell::AddressSpace;
use inkwell::debug_info::{AsDIScope, DIFlags, DIFlagsConstants, DIScope, DIType};

use super::lines::Lines;
use crate::raw::{Unit, Val};

// DWARF's encodings of base types, and its operator that reads an address.
const BOOLEAN: u32 = 2;
const FLOAT: u32 = 4;
const SIGNED: u32 = 5;
const SIGNED_CHARACTER: u32 = 6;
const UNSIGNED: u32 = 7;
const DEREFERENCE: i64 = 6;

pub(super) struct Scope<'c> {
    start: Loc,
    end: Loc,
    outer: Option<usize>,
    block: DIScope<'c>,
}

impl<'c> Lines<'c> {
    /// The builder must stand in the block of the allocas.
    pub fn declare_variables(&mut self, unit: &Unit<'c>, source: &Function) {
        let described = source.insts().filter_map(|value| match &source[value].op {
            Op::Describe(variable) => Some((source[value].loc, variable)),
            _ => None,
        });
        let mut described: Vec<_> = described.collect();
        described.sort_by_key(|entry| entry.0);
        (self.variable_scopes, self.slots) = Default::default();
        for (start, variable) in described {
            if self.slots.contains_key(variable) {
                continue;
            }
            let (file, outer) = (self.file(start.file), self.scope_at(start));
            let around = outer.map_or(self.function, |outer| self.variable_scopes[outer].block);
            let block = self
                .builder
                .create_lexical_block(around, file, start.line, start.column.into())
                .as_debug_info_scope();
            let end = Loc { line: variable.scope_end.0, column: variable.scope_end.1, ..start };
            self.variable_scopes.push(Scope { start, end, outer, block });

            let (slot, ty) = (unit.alloca(unit.ty(Type::PTR)), self.debug_type(&variable.ty));
            let entry = self.builder.create_auto_variable(
                block,
                &variable.name,
                file,
                start.line,
                ty,
                true,
                DIFlags::ZERO,
                0,
            );
            let place = self.builder.create_debug_location(
                unit.context,
                start.line,
                start.column.into(),
                block,
                None,
            );
            unit.declare_variable(
                &self.builder,
                slot,
                entry,
                self.builder.create_expression(vec![DEREFERENCE]),
                place,
            );
            self.slots.insert(variable.clone(), slot);
        }
    }

    pub fn slot(&self, variable: &NamedVariable) -> Option<Val<'c>> {
        self.slots.get(variable).copied()
    }

    fn scope_at(&self, loc: Loc) -> Option<usize> {
        let last_begun = self.variable_scopes.partition_point(|scope| scope.start <= loc).checked_sub(1);
        let mut outwards = std::iter::successors(last_begun, |&index| self.variable_scopes[index].outer);
        outwards.find(|&index| loc <= self.variable_scopes[index].end)
    }

    pub(super) fn block_at(&self, loc: Loc) -> Option<DIScope<'c>> {
        self.scope_at(loc).map(|index| self.variable_scopes[index].block)
    }

    fn base_type(&self, name: &str, bits: u8, encoding: u32) -> DIType<'c> {
        let made = self.builder.create_basic_type(name, bits.into(), encoding, DIFlags::ZERO);
        made.expect("the type has a name").as_type()
    }

    fn debug_type(&mut self, ty: &Arc<DebugType>) -> DIType<'c> {
        if let Some(&known) = self.types.get(&Arc::as_ptr(ty)) {
            return known;
        }
        let (file, scope, bits) =
            (self.file(0), self.file(0).as_debug_info_scope(), ty.size().saturating_mul(8));
        let array = |lines: &Self, element, count: u64| {
            lines
                .builder
                .create_array_type(element, bits, 0, std::slice::from_ref(&(0..count as i64)))
                .as_type()
        };
        let made = match &**ty {
            DebugType::Bool => self.base_type("bool", 8, BOOLEAN),
            DebugType::Number(number) => {
                let encoding = match number.kind {
                    NumberKind::Float => FLOAT,
                    NumberKind::Signed if number.bits == 8 => SIGNED_CHARACTER,
                    NumberKind::Signed => SIGNED,
                    NumberKind::Unsigned => UNSIGNED,
                };
                let element = self.base_type(&number.with_lanes(1).to_string(), number.bits, encoding);
                match number.lanes {
                    1 => element,
                    lanes => {
                        let vector = array(self, element, lanes.into());
                        self.builder.create_typedef(vector, &number.to_string(), file, 0, scope, 0).as_type()
                    }
                }
            }
            DebugType::Pointer(pointee) => {
                let pointee = match pointee {
                    Some(pointee) => self.debug_type(pointee),
                    None => self.base_type("void", 8, UNSIGNED),
                };
                self.builder.create_pointer_type("", pointee, 64, 0, AddressSpace::default()).as_type()
            }
            DebugType::Array(element, count) => {
                let element = self.debug_type(element);
                array(self, element, *count)
            }
            DebugType::Record { name, fields, .. } => {
                let mut members = Vec::new();
                for field in fields {
                    let (ty, [size, offset]) = (
                        self.debug_type(&field.ty),
                        [field.ty.size(), field.offset].map(|bytes| bytes.saturating_mul(8)),
                    );
                    members.push(
                        self.builder
                            .create_member_type(
                                scope,
                                &field.name,
                                file,
                                0,
                                size,
                                0,
                                offset,
                                DIFlags::ZERO,
                                ty,
                            )
                            .as_type(),
                    );
                }
                let flags = if fields.is_empty() { DIFlags::FWD_DECL } else { DIFlags::ZERO };
                self.builder
                    .create_struct_type(scope, name, file, 0, bits, 0, flags, None, &members, 0, None, "")
                    .as_type()
            }
        };
        self.types.insert(Arc::as_ptr(ty), made);
        made
    }
}
