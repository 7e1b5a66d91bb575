//! Places that the application gives for results.

use ferrocl_runtime::Result;
use opencl_sys::{CL_INVALID_VALUE, cl_uint};

use super::FromC;
use super::report::require;

/// A place for a result, which is null if the application does not want it.
pub struct Out<T>(*mut T);

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(place: *mut T) -> Result<Self> {
        Ok(Out(place))
    }
}

impl<T> Out<T> {
    pub const UNWANTED: Self = Out(std::ptr::null_mut());

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn required(self, name: &str) -> Result<Self> {
        require!(self.is_wanted(), CL_INVALID_VALUE, "{name} is null");
        Ok(self)
    }

    pub fn set(self, value: T) {
        if self.is_wanted() {
            // SAFETY: `from_c` was promised that it is writable.
            unsafe { self.0.write_unaligned(value) };
        }
    }

    /// # Safety
    /// The place is an array with room for all the values.
    pub unsafe fn set_each(self, values: impl IntoIterator<Item = T>) {
        if self.is_wanted() {
            for (index, value) in values.into_iter().enumerate() {
                // SAFETY: the caller's promise.
                unsafe { self.0.add(index).write_unaligned(value) };
            }
        }
    }
}

/// An array for results, and a place for how many there are.
pub struct OutList<T> {
    room: usize,
    items: Out<T>,
    count: Out<cl_uint>,
}

impl<T> FromC<(cl_uint, *mut T, *mut cl_uint)> for OutList<T> {
    unsafe fn from_c((room, items, count): (cl_uint, *mut T, *mut cl_uint)) -> Result<Self> {
        require!(
            room > 0 || items.is_null(),
            CL_INVALID_VALUE,
            "an array for the results is given, with no room"
        );
        Ok(OutList { room: room as usize, items: Out(items), count: Out(count) })
    }
}

impl<T> OutList<T> {
    pub fn required(self) -> Result<Self> {
        let wanted = self.items.is_wanted() || self.count.is_wanted();
        require!(wanted, CL_INVALID_VALUE, "neither the results nor their number are asked for");
        Ok(self)
    }

    /// Gives as many items as fit, and takes no more than those from the iterator.
    pub fn set_some(self, items: impl ExactSizeIterator<Item = T>) {
        self.count.set(items.len() as cl_uint);
        // SAFETY: `from_c` was promised that much room.
        unsafe { self.items.set_each(items.take(self.room)) };
    }

    pub fn set_all(self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        let (room, count) = (self.room, items.len());
        let fits = !self.items.is_wanted() || count <= room;
        require!(fits, CL_INVALID_VALUE, "there are {count} results, and room for {room}");
        self.set_some(items);
        Ok(())
    }
}
