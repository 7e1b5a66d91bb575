//! `printf`. A work-item lays its arguments out as words, each after a description, and the host formats them.

mod format;

use std::ffi::{CStr, c_char};
use std::sync::PoisonError;

use ferrocl_abi::limits::PRINTF_BUFFER_SIZE;
use ferrocl_abi::services::Services;
use ferrocl_ir::source::{AddressSpace, Number, SourceType};
use ferrocl_ir::{Builder, CastOp, Query, Type, Value};

use crate::arithmetic::{as_bits, store_field};
use crate::convert::{Rounding, float_to_float};
use crate::definition::{Definition, Site, call_host, host, signature};
use format::{Class, Description};

pub fn define(name: &str) -> Option<Definition> {
    let format = SourceType::pointer(AddressSpace::Constant, Number::CHAR);
    (name == "printf").then(|| Definition::new([signature!(format => Number::INT)], emit))
}

fn emit(b: &mut Builder, site: &mut Site) -> Value {
    let mut words = Vec::new();
    for &argument in &site.args[1..] {
        let ty = b.ty(argument);
        let (class, wide) = if ty.is_float() {
            let double = float_to_float(b, argument, ty.with_element(Type::F64), Rounding::Nearest);
            (Class::Float, as_bits(b, double))
        } else if ty.is_ptr() {
            (Class::Pointer, b.cast(CastOp::PtrToInt, argument, Type::I64))
        } else {
            (Class::Integer, b.resize(argument, Type::I64, false))
        };
        let description = Description { class, bits: ty.bits().max(8) as u8, lanes: ty.lanes as u8 };
        words.push(b.bits(Type::I64, description.to_word()));
        words.extend(b.components(wide));
    }
    let list = b.alloca(8 * words.len().max(1) as u64, 8);
    for (index, &word) in words.iter().enumerate() {
        store_field(b, list, 8 * index, word);
    }
    let (services, count) = (b.query(Query::Services), b.bits(Type::I64, words.len() as u64));
    call_host(b, &PRINT, Type::I32, &[services, site.args[0], list, count])
}

host!(pub PRINT = print);

/// Gives 0, or -1 if the format does not suit the arguments or the launch has printed too much.
///
/// # Safety
/// `format` and the arguments that it prints as strings are null or end in a zero, and `list` holds `count` words.
unsafe extern "C" fn print(
    services: &Services,
    format: *const c_char,
    list: *const u64,
    count: usize,
) -> i32 {
    if format.is_null() {
        return -1;
    }
    let mut text = Vec::new();
    // SAFETY: as the caller promises.
    let is_sound = unsafe {
        format::render(&mut text, CStr::from_ptr(format).to_bytes(), std::slice::from_raw_parts(list, count))
    };
    let mut printed = services.printed.lock().unwrap_or_else(PoisonError::into_inner);
    let fits = printed.len() + text.len() <= PRINTF_BUFFER_SIZE;
    if fits {
        printed.append(&mut text);
    }
    if fits && is_sound { 0 } else { -1 }
}
