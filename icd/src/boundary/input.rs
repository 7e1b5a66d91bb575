//! Numbers, arrays, text, property lists and callbacks that the application passes in.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;

use ferrocl_runtime::Result;
use opencl_sys::*;

use super::FromC;
use super::report::{refuse, require};

macro_rules! unchecked {
    ($($raw:ty => $rust:ty,)*) => { $(
        impl FromC<$raw> for $rust {
            unsafe fn from_c(raw: $raw) -> Result<Self> {
                Ok(raw as $rust)
            }
        }
    )* };
}

unchecked! {
    i32 => i32,
    u32 => u32,
    u64 => u64,
    usize => usize,
}

impl<T> FromC<*const T> for *const T {
    unsafe fn from_c(pointer: *const T) -> Result<Self> {
        Ok(pointer)
    }
}

impl<T> FromC<*mut T> for *mut T {
    unsafe fn from_c(pointer: *mut T) -> Result<Self> {
        Ok(pointer)
    }
}

/// Parameters that make no difference.
pub struct Unread;

impl<Raw> FromC<Raw> for Unread {
    unsafe fn from_c(_: Raw) -> Result<Unread> {
        Ok(Unread)
    }
}

impl FromC<cl_bool> for bool {
    unsafe fn from_c(raw: cl_bool) -> Result<bool> {
        Ok(raw != CL_FALSE)
    }
}

/// An origin or a region.
impl FromC<*const usize> for [usize; 3] {
    unsafe fn from_c(pointer: *const usize) -> Result<Self> {
        require!(!pointer.is_null(), CL_INVALID_VALUE, "an origin or a region is null");
        // SAFETY: the caller's promise.
        Ok(unsafe { pointer.cast::<[usize; 3]>().read_unaligned() })
    }
}

impl FromC<*const c_char> for Option<&CStr> {
    unsafe fn from_c(text: *const c_char) -> Result<Self> {
        // SAFETY: the caller's promise.
        Ok((!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }))
    }
}

impl FromC<*const c_char> for &CStr {
    unsafe fn from_c(text: *const c_char) -> Result<Self> {
        require!(!text.is_null(), CL_INVALID_VALUE, "a name is null");
        // SAFETY: the caller's promise.
        Ok(unsafe { CStr::from_ptr(text) })
    }
}

/// # Safety
/// `items` is null or points to `count` values that outlive the result.
pub unsafe fn array<'a, T>(items: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (!items.is_null()).then(|| unsafe { std::slice::from_raw_parts(items, count) })
}

/// An array that must be null exactly when its count is zero; otherwise the call is refused with `code`.
///
/// # Safety
/// As for [`array`].
pub unsafe fn counted<'a, T>(count: cl_uint, items: *const T, code: cl_int, name: &str) -> Result<&'a [T]> {
    // SAFETY: the caller's promise.
    match unsafe { array(items, count as usize) } {
        None if count > 0 => refuse!(code, "the {name} list is null, and its length is {count}"),
        Some([]) => refuse!(code, "the {name} list is given, and its length is 0"),
        items => Ok(items.unwrap_or_default()),
    }
}

/// A pattern or a module.
impl FromC<(*const c_void, usize)> for &[u8] {
    unsafe fn from_c((bytes, size): (*const c_void, usize)) -> Result<Self> {
        let given = !bytes.is_null() && (1..=isize::MAX as usize).contains(&size);
        require!(given, CL_INVALID_VALUE, "the data is null or has an impossible size, {size}");
        // SAFETY: the caller's promise.
        Ok(unsafe { std::slice::from_raw_parts(bytes.cast(), size) })
    }
}

/// A value whose type the call decides. It is read only once its size is known to be right.
#[derive(Clone, Copy)]
pub struct Untyped<'a> {
    pub size: usize,
    bytes: *const c_void,
    call: PhantomData<&'a [u8]>,
}

impl FromC<(usize, *const c_void)> for Untyped<'_> {
    unsafe fn from_c((size, bytes): (usize, *const c_void)) -> Result<Self> {
        Ok(Untyped { size, bytes, call: PhantomData })
    }
}

impl<'a> Untyped<'a> {
    pub fn is_null(&self) -> bool {
        self.bytes.is_null()
    }

    pub fn bytes(&self) -> Option<&'a [u8]> {
        // SAFETY: `from_c` was promised that many bytes.
        unsafe { array(self.bytes.cast(), self.size.min(isize::MAX as usize)) }
    }

    /// The value, if there is one of this size.
    pub fn read<T: super::info::Plain>(&self) -> Option<T> {
        // SAFETY: `from_c` was promised that many bytes, and any bytes make a `Plain` value.
        (self.size == size_of::<T>() && !self.is_null())
            .then(|| unsafe { self.bytes.cast::<T>().read_unaligned() })
    }
}

/// A list of names and values as the application gave it, with its final zero. It is empty if that was null.
#[derive(Default)]
pub struct Properties(pub Vec<u64>);

impl FromC<*const u64> for Properties {
    unsafe fn from_c(list: *const u64) -> Result<Self> {
        let mut length = 0;
        // SAFETY: the caller's promise: pairs follow each other up to a name that is zero.
        unsafe {
            while !list.is_null() && *list.add(length) != 0 {
                length += 2;
            }
            Ok(Properties(array(list, length + 1).unwrap_or_default().to_vec()))
        }
    }
}

impl FromC<*const isize> for Properties {
    unsafe fn from_c(list: *const isize) -> Result<Self> {
        // SAFETY: the caller's promise; both types have 64 bits.
        unsafe { Properties::from_c(list.cast::<u64>()) }
    }
}

impl Properties {
    /// The value of each of `names`. Any other name, or one given twice, is refused with `code`.
    pub fn pick<const N: usize>(&self, names: [u64; N], code: cl_int) -> Result<[Option<u64>; N]> {
        let mut values = [None; N];
        for &[name, value] in self.0.as_chunks().0 {
            let Some(index) = names.iter().position(|&known| known == name) else {
                refuse!(code, "{name:#06x} is not a property of this call")
            };
            require!(values[index].replace(value).is_none(), code, "the property {name:#06x} is given twice");
        }
        Ok(values)
    }
}

/// A function of the application's, with the pointer that it wants back.
#[derive(Clone, Copy)]
pub struct Callback<F> {
    pub function: F,
    user_data: usize,
}

impl<F> Callback<F> {
    pub fn user_data(&self) -> *mut c_void {
        self.user_data as *mut c_void
    }
}

impl<F> FromC<(Option<F>, *mut c_void)> for Option<Callback<F>> {
    unsafe fn from_c((function, user_data): (Option<F>, *mut c_void)) -> Result<Self> {
        require!(
            function.is_some() || user_data.is_null(),
            CL_INVALID_VALUE,
            "user data is given with no callback"
        );
        Ok(function.map(|function| Callback { function, user_data: user_data as usize }))
    }
}

impl<F> FromC<(Option<F>, *mut c_void)> for Callback<F> {
    unsafe fn from_c((function, user_data): (Option<F>, *mut c_void)) -> Result<Self> {
        let Some(function) = function else { refuse!(CL_INVALID_VALUE, "the callback is null") };
        Ok(Callback { function, user_data: user_data as usize })
    }
}

/// A callback that takes an object's handle.
pub type ObjectCallback = Callback<unsafe extern "C" fn(*mut c_void, *mut c_void)>;

impl ObjectCallback {
    /// A closure that makes the call for `handle`, without keeping the object alive.
    pub fn about(self, handle: *mut c_void) -> Box<dyn FnOnce() + Send> {
        let handle = handle as usize;
        // SAFETY: the application asked for this call, from any thread.
        Box::new(move || unsafe { (self.function)(handle as *mut c_void, self.user_data()) })
    }
}
