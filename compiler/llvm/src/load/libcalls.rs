//! The functions that LLVM's back end calls for what x86 has no instruction for.

use half::f16;

/// A half travels in the low bits of a vector register, just where a float's low bits are.
type Half = f32;

fn carry(value: f16) -> Half {
    f32::from_bits(value.to_bits().into())
}

fn widen(value: Half) -> f32 {
    f16::from_bits(value.to_bits() as u16).to_f32()
}

/// Rounds to odd, so that rounding the result once more gives what one rounding would have.
fn narrow_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

macro_rules! libcalls {
    ($($name:ident($($param:ident: $ty:ty),*) -> $result:ty = $body:expr;)*) => {
        pub fn address(symbol: &str) -> Option<usize> {
            $(extern "C" fn $name($($param: $ty),*) -> $result { $body })*
            let function = match symbol {
                "memcpy" => libc::memcpy as *const (),
                "memmove" => libc::memmove as *const (),
                "memset" => libc::memset as *const (),
                $(stringify!($name) => $name as *const (),)*
                _ => return None,
            };
            Some(function as usize)
        }
    };
}

libcalls! {
    fma(x: f64, y: f64, z: f64) -> f64 = libm::fma(x, y, z);
    fmaf(x: f32, y: f32, z: f32) -> f32 = libm::fmaf(x, y, z);
    fmin(x: f64, y: f64) -> f64 = x.min(y);
    fminf(x: f32, y: f32) -> f32 = x.min(y);
    fmax(x: f64, y: f64) -> f64 = x.max(y);
    fmaxf(x: f32, y: f32) -> f32 = x.max(y);
    __extendhfsf2(x: Half) -> f32 = widen(x);
    __extendhfdf2(x: Half) -> f64 = widen(x).into();
    __truncsfhf2(x: f32) -> Half = carry(f16::from_f32(x));
    __truncdfhf2(x: f64) -> Half = carry(f16::from_f32(narrow_to_odd(x)));
    __divti3(x: i128, y: i128) -> i128 = x.checked_div(y).unwrap_or(x);
    __modti3(x: i128, y: i128) -> i128 = x.checked_rem(y).unwrap_or(0);
    __udivti3(x: u128, y: u128) -> u128 = x.checked_div(y).unwrap_or(x);
    __umodti3(x: u128, y: u128) -> u128 = x.checked_rem(y).unwrap_or(0);
    __floattisf(x: i128) -> f32 = x as f32;
    __floattidf(x: i128) -> f64 = x as f64;
    __floatuntisf(x: u128) -> f32 = x as f32;
    __floatuntidf(x: u128) -> f64 = x as f64;
    __fixsfti(x: f32) -> i128 = x as i128;
    __fixdfti(x: f64) -> i128 = x as i128;
    __fixunssfti(x: f32) -> u128 = x as u128;
    __fixunsdfti(x: f64) -> u128 = x as u128;
}
