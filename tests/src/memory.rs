//! Memory objects.

use std::marker::PhantomData;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use cl_sys::*;

use crate::{Cl, check, create};

/// Owns one reference to a buffer, image or pipe.
pub struct Mem {
    pub raw: cl_mem,
}

// SAFETY: OpenCL calls on memory objects are thread-safe.
unsafe impl Send for Mem {}
// SAFETY: as above.
unsafe impl Sync for Mem {}

impl Drop for Mem {
    fn drop(&mut self) {
        // SAFETY: this object owns one reference.
        unsafe { clReleaseMemObject(self.raw) };
    }
}

/// A buffer of `len` elements.
pub struct Buffer<T> {
    mem: Mem,
    pub len: usize,
    element: PhantomData<T>,
}

impl<T> std::ops::Deref for Buffer<T> {
    type Target = Mem;

    fn deref(&self) -> &Mem {
        &self.mem
    }
}

impl<T> Buffer<T> {
    /// A sub-buffer over a range of elements.
    #[track_caller]
    pub fn slice(&self, elements: std::ops::Range<usize>) -> Buffer<T> {
        let region = [elements.start, elements.len()].map(|count| count * size_of::<T>());
        // SAFETY: a `cl_buffer_region` is two `size_t`s.
        let raw = create(|code| unsafe {
            clCreateSubBuffer(self.raw, 0, CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast(), code)
        });
        Buffer {
            mem: Mem { raw: raw.expect("clCreateSubBuffer") },
            len: elements.len(),
            element: PhantomData,
        }
    }
}

impl Cl {
    /// A buffer that holds a copy of `data`.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        let (bytes, source) = (size_of_val(data), data.as_ptr().cast_mut().cast());
        // SAFETY: the driver only reads `bytes` bytes of `data`, during the call.
        let raw =
            create(|code| unsafe { clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, bytes, source, code) });
        Buffer { mem: Mem { raw: raw.expect("clCreateBuffer") }, len: data.len(), element: PhantomData }
    }

    #[track_caller]
    pub fn zeroed<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.buffer(&bytemuck::zeroed_vec(len))
    }

    #[track_caller]
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        let mut data = bytemuck::zeroed_vec(buffer.len);
        self.read_into(buffer, &mut data);
        data
    }

    #[track_caller]
    pub fn read_into<T: Pod>(&self, buffer: &Buffer<T>, data: &mut [T]) {
        let (bytes, out) = (size_of_val(data), data.as_mut_ptr().cast());
        // SAFETY: the read blocks, and `data` has `bytes` bytes.
        check(unsafe {
            clEnqueueReadBuffer(self.queue, buffer.raw, CL_TRUE, 0, bytes, out, 0, null(), null_mut())
        });
    }

    #[track_caller]
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, data: &[T]) {
        let (bytes, source) = (size_of_val(data), data.as_ptr().cast());
        // SAFETY: the write blocks, and `data` has `bytes` bytes.
        check(unsafe {
            clEnqueueWriteBuffer(self.queue, buffer.raw, CL_TRUE, 0, bytes, source, 0, null(), null_mut())
        });
    }

    /// Enqueues a fill of the whole buffer.
    #[track_caller]
    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, value: T) {
        let (pattern, size) = ((&raw const value).cast(), size_of::<T>());
        // SAFETY: the driver copies the pattern during the call.
        check(unsafe {
            clEnqueueFillBuffer(
                self.queue,
                buffer.raw,
                pattern,
                size,
                0,
                size * buffer.len,
                0,
                null(),
                null_mut(),
            )
        });
    }

    /// Enqueues a copy of the whole of `from`.
    #[track_caller]
    pub fn copy<T>(&self, from: &Buffer<T>, to: &Buffer<T>) {
        let bytes = size_of::<T>() * from.len;
        // SAFETY: the handles are live.
        check(unsafe {
            clEnqueueCopyBuffer(self.queue, from.raw, to.raw, 0, 0, bytes, 0, null(), null_mut())
        });
    }
}
