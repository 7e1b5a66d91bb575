//! What a debugger is told about the source's variables.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::source::Number;

#[derive(Debug)]
pub enum DebugType {
    Bool,
    Number(Number),
    /// To `void` if there is no type.
    Pointer(Option<Arc<DebugType>>),
    Array(Arc<DebugType>, u64),
    /// A struct or union. One that is incomplete, or is named within itself, has no fields.
    Record {
        name: String,
        size: u64,
        fields: Vec<Field>,
    },
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    pub ty: Arc<DebugType>,
}

#[derive(Debug)]
pub struct NamedVariable {
    pub name: String,
    pub ty: Arc<DebugType>,
    /// The line and column at which its scope ends.
    pub scope_end: (u32, u16),
}

/// Two variables are the same only if they are one declaration.
impl PartialEq for NamedVariable {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for NamedVariable {}

impl Hash for NamedVariable {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl DebugType {
    pub fn size(&self) -> u64 {
        match self {
            DebugType::Bool => 1,
            DebugType::Number(number) => number.size().into(),
            DebugType::Pointer(_) => 8,
            DebugType::Array(element, count) => element.size().saturating_mul(*count),
            DebugType::Record { size, .. } => *size,
        }
    }
}
