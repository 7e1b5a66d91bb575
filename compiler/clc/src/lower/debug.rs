//! Describes variables to a debugger.

use std::sync::Arc;

use ferrocl_ir::debug::{DebugType, Field, NamedVariable};
use ferrocl_ir::{Op, Type};

use super::{Lowering, UnitLowering};
use crate::tree::Object;
use crate::types::{Kind, Record, Ty};

/// Past this many types within each other, a record is shown by its name alone.
const DEEPEST: u32 = 64;

impl Lowering<'_, '_, '_> {
    pub(super) fn describe_variables(&mut self) {
        for named in &self.body.named {
            let (ty, address) = match named.object {
                Object::Local(id) => (self.body.locals[id].ty, self.local(id).address()),
                Object::Static(id) => {
                    let global = self.unit.global(id, named.start);
                    (self.unit.program.statics[id].ty, Some(self.b.emit(Op::Global(global), Type::PTR, &[])))
                }
            };
            let (Some(address), end) = (address, self.unit.loc(named.end)) else { continue };
            let ty = self.unit.debug_type(ty, 0);
            let variable = NamedVariable { name: named.name.into(), ty, scope_end: (end.line, end.column) };
            self.at(named.start);
            self.b.emit(Op::Describe(Arc::new(variable)), Type::VOID, &[address]);
        }
    }
}

impl UnitLowering<'_, '_> {
    fn debug_type(&mut self, ty: Ty, depth: u32) -> Arc<DebugType> {
        Arc::new(match ty.kind {
            Kind::Bool => DebugType::Bool,
            Kind::Pointer(&pointee) => {
                DebugType::Pointer((!pointee.is_void()).then(|| self.debug_type(pointee, depth + 1)))
            }
            Kind::Array(array) => {
                DebugType::Array(self.debug_type(array.element, depth + 1), array.length.unwrap_or(0))
            }
            Kind::Record(record) => return self.debug_record(record, depth),
            _ if ty.machine().is_ptr() => DebugType::Pointer(None),
            _ => DebugType::Number(ty.representation()),
        })
    }

    fn debug_record(&mut self, record: &Record, depth: u32) -> Arc<DebugType> {
        let key = std::ptr::from_ref(record).addr();
        if let Some(known) = self.debug_records.get(&key) {
            return known.clone();
        }
        let name = record.tag.or(record.alias.get()).unwrap_or_default();
        let size = record.layout.get().map_or(0, |layout| layout.size);
        let described = |fields| Arc::new(DebugType::Record { name: name.into(), size, fields });
        let Some(layout) = record.layout.get().filter(|_| depth < DEEPEST) else {
            return described(Vec::new());
        };
        self.debug_records.insert(key, described(Vec::new()));
        let field = |field: &crate::types::Field| Field {
            name: field.name.map_or("", |name| self.symbols.text(name)).into(),
            offset: field.offset,
            ty: self.debug_type(field.ty, depth + 1),
        };
        let whole = described(layout.fields.iter().map(field).collect());
        self.debug_records.insert(key, whole.clone());
        whole
    }
}
