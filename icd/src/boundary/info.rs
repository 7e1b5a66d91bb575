//! The one writer that answers every `clGet*Info` query.

use std::ffi::c_void;
use std::sync::Arc;

use ferrocl_runtime::Result;
use opencl_sys::*;

use super::FromC;
use super::handle::{Object, handle_of};
use super::report::{refuse, require};

/// Where the answer to a query goes.
pub struct Info {
    room: usize,
    value: *mut u8,
    size: *mut usize,
}

impl FromC<(usize, *mut c_void, *mut usize)> for Info {
    unsafe fn from_c((room, value, size): (usize, *mut c_void, *mut usize)) -> Result<Info> {
        Ok(Info { room, value: value.cast(), size })
    }
}

/// A C value.
///
/// # Safety
/// It has no padding.
pub unsafe trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => { $(
        // SAFETY: a number, a pointer, or a struct whose fields leave no gaps.
        unsafe impl Plain for $type {}
    )* };
}

plain!(u8, i32, u32, u64, isize, usize, f32, *mut c_void, *const i8, cl_name_version);

impl Info {
    pub fn array<T: Plain>(self, values: &[T]) -> Result<()> {
        self.reserve(size_of_val(values))?;
        if !self.value.is_null() {
            // SAFETY: `reserve` found room for them in the application's memory.
            unsafe { self.value.copy_from_nonoverlapping(values.as_ptr().cast(), size_of_val(values)) };
        }
        Ok(())
    }

    /// Name the C type at each call, as in `value::<cl_uint>`: it fixes the size of the answer.
    pub fn value<T: Plain>(self, value: T) -> Result<()> {
        self.array(&[value])
    }

    pub fn flag(self, value: bool) -> Result<()> {
        self.value(cl_bool::from(value))
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result<()> {
        let text = text.as_ref();
        self.reserve(text.len() + 1)?;
        if !self.value.is_null() {
            // SAFETY: `reserve` found room for the text and its final zero in the application's memory.
            unsafe {
                self.value.copy_from_nonoverlapping(text.as_ptr(), text.len());
                self.value.add(text.len()).write(0);
            }
        }
        Ok(())
    }

    pub fn object<T: Object>(self, object: &Arc<T>) -> Result<()> {
        self.value(handle_of(object))
    }

    pub fn object_or_null<T: Object>(self, object: Option<&Arc<T>>) -> Result<()> {
        self.value(object.map_or(std::ptr::null_mut(), handle_of))
    }

    pub fn objects<T: Object>(self, objects: &[Arc<T>]) -> Result<()> {
        self.array(&objects.iter().map(handle_of).collect::<Vec<_>>())
    }

    pub fn versioned_names<'a>(self, names: impl IntoIterator<Item = (&'a str, cl_version)>) -> Result<()> {
        let entry = |(text, version): (&str, _)| {
            let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
            name[..text.len()].copy_from_slice(text.as_bytes());
            cl_name_version { version, name }
        };
        self.array(&names.into_iter().map(entry).collect::<Vec<_>>())
    }

    /// Answers `CL_PROGRAM_BINARIES`, for which the application lists where each binary goes.
    pub fn binaries(self, binaries: &[Vec<u8>]) -> Result<()> {
        self.reserve(binaries.len() * size_of::<*mut u8>())?;
        if self.value.is_null() {
            return Ok(());
        }
        for (index, binary) in binaries.iter().enumerate() {
            // SAFETY: `reserve` found that many pointers; each is null or has room for its binary.
            unsafe {
                let place = self.value.cast::<*mut u8>().add(index).read_unaligned();
                if !place.is_null() {
                    place.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
                }
            }
        }
        Ok(())
    }

    /// How many values of type `T` the application has room for, unless that is none.
    pub fn capacity<T>(&self) -> Option<usize> {
        Some(self.room / size_of::<T>()).filter(|&count| count > 0)
    }

    pub fn unknown(self, query: cl_uint) -> Result<()> {
        refuse!(CL_INVALID_VALUE, "{query:#06x} is not a query of this call")
    }

    fn reserve(&self, bytes: usize) -> Result<()> {
        let room = self.room;
        require!(
            self.value.is_null() || bytes <= room,
            CL_INVALID_VALUE,
            "the answer takes {bytes} bytes, and there is room for {room}"
        );
        if !self.size.is_null() {
            // SAFETY: `from_c` was promised that it is writable.
            unsafe { self.size.write_unaligned(bytes) };
        }
        Ok(())
    }
}
