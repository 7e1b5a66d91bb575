//! The host's side: what the launch may reach, and the wording of a fault.

use std::ffi::{CStr, c_char};
use std::ops::Range;

use ferrocl_abi::check::Reach;
use ferrocl_abi::services::Services;
use ferrocl_ir::builtin::HostFunction;

/// An offset and a size that let every access through.
pub const UNBOUNDED: [u64; 2] = [1 << 62, 1 << 63];
/// Nothing is ever mapped below this address.
const FIRST_ADDRESS: usize = 1 << 16;

macro_rules! host_functions {
    ($($id:ident = $function:ident, pure: $pure:literal;)*) => {
        $(pub static $id: HostFunction = HostFunction {
            symbol: concat!("ferrocl_check_", stringify!($function)),
            address: || $function as *const () as usize,
            pure: $pure,
        };)*

        /// The host function of checked mode that generated code knows as `symbol`.
        pub fn host_function(symbol: &str) -> Option<&'static HostFunction> {
            [$(&$id),*].into_iter().find(|function| function.symbol == symbol)
        }
    };
}

host_functions! {
    ARGUMENT_OFFSET = argument_offset, pure: true;
    ARGUMENT_SIZE = argument_size, pure: true;
    REACHES = reaches, pure: true;
    OUT_OF_BOUNDS = out_of_bounds, pure: false;
    MISSED_BARRIER = missed_barrier, pure: false;
    WRONG_BARRIER = wrong_barrier, pure: false;
}

fn argument_bounds(services: &Services, index: usize) -> [u64; 2] {
    match services.checks.bounds.get().and_then(|bounds| bounds.arguments.get(index)) {
        Some(Reach::Global { address, extent }) => {
            [address.wrapping_sub(extent.start) as u64, extent.len() as u64]
        }
        Some(&Reach::Local(bytes)) => [0, bytes],
        _ => UNBOUNDED,
    }
}

extern "C" fn argument_offset(services: &Services, index: usize) -> u64 {
    argument_bounds(services, index)[0]
}

extern "C" fn argument_size(services: &Services, index: usize) -> u64 {
    argument_bounds(services, index)[1]
}

/// Whether these bytes are global memory of the launch.
extern "C" fn reaches(services: &Services, address: usize, bytes: usize) -> i32 {
    let holds = |extent: &Range<usize>| extent.contains(&address) && bytes <= extent.end - address;
    let is_reached = services.checks.bounds.get().is_none_or(|bounds| {
        (bounds.indirect_access && address >= FIRST_ADDRESS)
            || holds(&bounds.variables)
            || bounds
                .arguments
                .iter()
                .any(|reach| matches!(reach, Reach::Global { extent, .. } if holds(extent)))
    });
    is_reached.into()
}

/// Declares a host function that takes the operands of `Text::witness` and then its own, and fails the launch.
macro_rules! report {
    (fn $name:ident($phrase:ident, $($operand:ident: $ty:ty),*) $fault:block) => {
        /// # Safety
        /// `text` is the code's text, and each phrase is an offset that it gave out.
        unsafe extern "C" fn $name(
            services: &Services, text: *const c_char, kernel: u32, place: u32, x: u64, y: u64, z: u64, $($operand: $ty),*
        ) {
            // SAFETY: as the caller promises, and every phrase ends in a zero.
            let $phrase = |offset: u32| unsafe { CStr::from_ptr(text.add(offset as usize)) }.to_string_lossy();
            services.checks.fail(|| {
                format!("kernel {} at {}: work-item ({x}, {y}, {z}) {}", $phrase(kernel), $phrase(place), $fault)
            });
        }
    };
}

report! {
    fn out_of_bounds(phrase, verb: u32, address: u64, bytes: u64, offset: i64, size: u64, object: u32) {
        let count = |bytes| if bytes == 1 { "1 byte".into() } else { format!("{bytes} bytes") };
        let access = format!("{} {} at {address:#x}", phrase(verb), count(bytes));
        match object {
            0 => format!("{access}, outside the memory of the launch"),
            _ => format!("{access}, offset {offset} in {}, which has {}", phrase(object), count(size)),
        }
    }
}

report! {
    fn missed_barrier(phrase, group: u32, arrived: u64, expected: u64) {
        format!("is at a barrier that only {arrived} of the {expected} work-items of its {} reach", phrase(group))
    }
}

report! {
    fn wrong_barrier(phrase, other: u32) {
        format!("is at a barrier while others of its work-group wait at {}", phrase(other))
    }
}
