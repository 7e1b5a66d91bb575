//! Buffers and their commands.

use std::ptr::{null, null_mut};

use cl_sys::*;
use ferrocl_tests::{Cl, Mem, Range, check};

use super::ADD;

#[test]
fn creation_is_checked() {
    let (cl, mut host) = (Cl::new(), [0u8; 4]);
    let host = host.as_mut_ptr().cast();
    // SAFETY: every call is refused before `host` is read.
    let create = |flags, size, host| unsafe { make!(clCreateBuffer(cl.context, flags, size, host)) };
    let limit = cl.device_info::<usize>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    assert_eq!(create(0, 0, null_mut()), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(create(0, limit + 1, null_mut()), Err(CL_INVALID_BUFFER_SIZE));
    assert_eq!(create(0, 4, host), Err(CL_INVALID_HOST_PTR));
    assert_eq!(create(CL_MEM_USE_HOST_PTR, 4, null_mut()), Err(CL_INVALID_HOST_PTR));
    assert_eq!(create(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host), Err(CL_INVALID_VALUE));
}

#[test]
fn a_sub_buffer_shares_its_parent_and_outlives_it() {
    let cl = Cl::new();
    let whole = cl.buffer(&[1; 96]);
    let part = whole.slice(32..64);
    cl.run(cl.kernel(ADD, "add").args(&[&part, &4]), Range::new([32]));
    assert_eq!(cl.read(&whole), [[1; 32], [5; 32], [1; 32]].concat());
    // SAFETY: the handles are live, and a region is two sizes.
    unsafe {
        assert_eq!(ask!(usize, clGetMemObjectInfo(part.raw, CL_MEM_OFFSET)), 128);
        assert_eq!(
            ask!(usize, clGetMemObjectInfo(part.raw, CL_MEM_ASSOCIATED_MEMOBJECT)),
            whole.raw as usize
        );
        let region = [4usize, 4];
        let misaligned =
            make!(clCreateSubBuffer(whole.raw, 0, CL_BUFFER_CREATE_TYPE_REGION, region.as_ptr().cast()));
        assert_eq!(misaligned, Err(CL_MISALIGNED_SUB_BUFFER_OFFSET));
    }
    drop(whole);
    assert_eq!(cl.read(&part), [5; 32]);
}

#[test]
fn transfers_stay_inside_their_buffers() {
    let (cl, mut host) = (Cl::new(), [0u8; 16]);
    let (buffer, host) = (cl.zeroed::<u8>(16), host.as_mut_ptr().cast());
    // SAFETY: every call is refused, and `host` has 16 bytes.
    unsafe {
        for (offset, size) in [(1, 16), (16, 1), (usize::MAX, 2)] {
            assert_eq!(
                enqueue!(clEnqueueReadBuffer(cl.queue, buffer.raw, CL_TRUE, offset, size, host)),
                CL_INVALID_VALUE
            );
            assert_eq!(
                enqueue!(clEnqueueWriteBuffer(cl.queue, buffer.raw, CL_TRUE, offset, size, host)),
                CL_INVALID_VALUE
            );
            assert_eq!(
                enqueue!(clEnqueueFillBuffer(cl.queue, buffer.raw, host, 1, offset, size)),
                CL_INVALID_VALUE
            );
        }
        assert_eq!(enqueue!(clEnqueueFillBuffer(cl.queue, buffer.raw, host, 3, 0, 6)), CL_INVALID_VALUE);
        assert_eq!(
            enqueue!(clEnqueueCopyBuffer(cl.queue, buffer.raw, buffer.raw, 0, 4, 8)),
            CL_MEM_COPY_OVERLAP
        );
        let other = Cl::new();
        assert_eq!(
            enqueue!(clEnqueueReadBuffer(other.queue, buffer.raw, CL_TRUE, 0, 1, host)),
            CL_INVALID_CONTEXT
        );
    }
}

#[test]
fn rectangles_keep_each_side_s_origin_and_pitches() {
    let (cl, mut host) = (Cl::new(), [0u8; 12]);
    let (from, to) = (cl.buffer(&Vec::from_iter(0..32u8)), cl.zeroed::<u8>(12));
    let [origin, other, region] = [[1usize, 2, 0], [1, 0, 0], [2, 2, 2]];
    let [origin, other, region] = [origin.as_ptr(), other.as_ptr(), region.as_ptr()];
    let expected = [0, 9, 10, 0, 13, 14, 0, 25, 26, 0, 29, 30];
    // SAFETY: the rectangles lie inside the buffers and `host`.
    unsafe {
        let (queue, place) = (cl.queue, host.as_mut_ptr().cast());
        check(enqueue!(clEnqueueCopyBufferRect(queue, from.raw, to.raw, origin, other, region, 4, 16, 3, 6)));
        check(enqueue!(clEnqueueReadBufferRect(
            queue, from.raw, CL_TRUE, origin, other, region, 4, 16, 3, 6, place
        )));
        cl.fill(&from, 0);
        check(enqueue!(clEnqueueWriteBufferRect(
            queue, from.raw, CL_TRUE, origin, other, region, 4, 16, 3, 6, place
        )));
    }
    assert_eq!((host, cl.read(&to)), (expected, expected.to_vec()));
    assert_eq!(
        cl.read(&from),
        Vec::from_iter((0..32).map(|index| if expected.contains(&index) { index } else { 0 }))
    );
}

#[test]
fn mapping_a_host_pointer_gives_it_back() {
    let (cl, mut host) = (Cl::new(), [3i32; 9]);
    // SAFETY: `host` outlives the buffer, and is read after the queue has finished.
    unsafe {
        let start = host.as_mut_ptr().add(1);
        let buffer =
            Mem { raw: make!(clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, 32, start.cast())).unwrap() };
        cl.enqueue(cl.kernel(ADD, "add").args(&[&buffer, &4]), Range::new([8]));
        let mapped = make!(clEnqueueMapBuffer(
            cl.queue,
            buffer.raw,
            CL_TRUE,
            CL_MAP_READ,
            8,
            8,
            0,
            null(),
            null_mut()
        ));
        assert_eq!(mapped, Ok(start.add(2).cast()));
        assert_eq!(ask!(u32, clGetMemObjectInfo(buffer.raw, CL_MEM_MAP_COUNT)), 1);
        let unmap = || enqueue!(clEnqueueUnmapMemObject(cl.queue, buffer.raw, mapped.unwrap()));
        assert_eq!([unmap(), unmap()], [CL_SUCCESS, CL_INVALID_VALUE]);
        cl.finish();
    }
    assert_eq!(host, [3, 7, 7, 7, 7, 7, 7, 7, 7]);
}
