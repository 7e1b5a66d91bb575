//! Every slot of the table, called with handles of every type and nothing else.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use cl_sys::*;
use ferrocl_tests::Cl;

use super::ADD;

/// On x86-64 a function of up to 16 integers and pointers can be called as this.
type Slot = unsafe extern "C" fn(*mut c_void, usize, usize, usize, usize, usize, [usize; 10]) -> cl_int;

/// As many as OpenCL 3.1 has.
const SLOTS: usize = 150;
/// `clCreateContext`, `clCreateContextFromType` and `clGetExtensionFunctionAddress`, which would read a handle as a list.
const STARTS_WITH_A_LIST: [usize; 3] = [4, 5, 65];

fn table(cl: &Cl) -> [Option<Slot>; SLOTS] {
    // SAFETY: a handle starts with the address of the table.
    unsafe { **cl.platform.cast::<*const [Option<Slot>; SLOTS]>() }
}

#[test]
fn every_slot_is_filled() {
    assert_eq!(table(&Cl::new()).iter().position(Option::is_none), None);
}

#[test]
fn no_call_follows_a_null_pointer_or_a_handle_of_the_wrong_type() {
    let cl = Cl::new();
    let (buffer, program) = (cl.zeroed::<i32>(4), cl.program(ADD, ""));
    let kernel = program.kernel("add");
    // SAFETY: each call gets live handles, nulls and zeroes.
    unsafe {
        let event = make!(clCreateUserEvent(cl.context)).unwrap();
        let sampler = make!(clCreateSamplerWithProperties(cl.context, null())).unwrap();
        // Some of the calls release.
        let counts =
            [clRetainContext(cl.context), clRetainCommandQueue(cl.queue), clRetainMemObject(buffer.raw)];
        let others = [
            clRetainProgram(program.raw),
            clRetainKernel(kernel.raw),
            clRetainEvent(event),
            clRetainSampler(sampler),
        ];
        assert_eq!((counts, others), ([CL_SUCCESS; 3], [CL_SUCCESS; 4]));
        let handles = [
            null_mut(),
            cl.platform,
            cl.device,
            cl.context,
            cl.queue,
            buffer.raw,
            program.raw,
            kernel.raw,
            event,
            sampler,
        ];
        for (index, slot) in table(&cl).into_iter().flatten().enumerate() {
            let firsts = if STARTS_WITH_A_LIST.contains(&index) { &handles[..1] } else { &handles };
            for &first in firsts {
                assert_ne!(slot(first, 0, 0, 0, 0, 0, [0; 10]), CL_OUT_OF_HOST_MEMORY, "slot {index} panics");
            }
        }
    }
    assert_eq!(cl.read(&buffer), [0; 4]);
}
