//! A context and an in-order queue on the selected driver's device.

use std::ffi::CStr;
use std::ptr::{null, null_mut};

use bytemuck::Pod;
use cl_sys::*;

use crate::{Kernel, Status, check, create, driver, info, info_text, status};

pub struct Cl {
    pub platform: cl_platform_id,
    pub device: cl_device_id,
    pub context: cl_context,
    pub queue: cl_command_queue,
}

// SAFETY: OpenCL calls on contexts and queues are thread-safe.
unsafe impl Send for Cl {}
// SAFETY: as above.
unsafe impl Sync for Cl {}

impl Default for Cl {
    fn default() -> Cl {
        Cl::new()
    }
}

impl Cl {
    /// Opens the device, and checks that it belongs to the driver under test.
    pub fn new() -> Cl {
        let driver = driver::prepare();
        let (mut platform, mut device) = (null_mut(), null_mut());
        // SAFETY: each output has room for the one handle asked for, and each handle is checked before use.
        unsafe {
            assert_eq!(
                clGetPlatformIDs(1, &mut platform, null_mut()),
                0,
                "the loader cannot open {driver:?}"
            );
            let name =
                info_text(|size, out, len| clGetPlatformInfo(platform, CL_PLATFORM_NAME, size, out, len));
            assert_eq!(name, driver.platform_name());
            check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
            let context = create(|code| clCreateContext(null(), 1, &device, None, null_mut(), code)).unwrap();
            let queue =
                create(|code| clCreateCommandQueueWithProperties(context, device, null(), code)).unwrap();
            Cl { platform, device, context, queue }
        }
    }

    #[track_caller]
    pub fn device_info<T: Pod>(&self, name: cl_device_info) -> T {
        // SAFETY: the device is live, and `info` passes a buffer of the size that it states.
        info(|size, out, len| unsafe { clGetDeviceInfo(self.device, name, size, out, len) })
    }

    #[track_caller]
    pub fn device_text(&self, name: cl_device_info) -> String {
        // SAFETY: as in `device_info`.
        info_text(|size, out, len| unsafe { clGetDeviceInfo(self.device, name, size, out, len) })
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.device_text(CL_DEVICE_EXTENSIONS).split(' ').any(|extension| extension == name)
    }

    /// # Safety
    /// `F` is the type of the function `name`.
    #[track_caller]
    pub unsafe fn extension_function<F>(&self, name: &CStr) -> F {
        // SAFETY: the platform is live, and the name ends with a null.
        let address = unsafe { clGetExtensionFunctionAddressForPlatform(self.platform, name.as_ptr()) };
        assert!(!address.is_null(), "the driver lacks {name:?}");
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&address) }
    }

    pub fn try_enqueue(&self, kernel: &Kernel, range: Range) -> Status {
        let Range { dimensions, global, local, offset } = &range;
        let local = local.as_ref().map_or(null(), |sizes| sizes.as_ptr());
        let offset = offset.as_ref().map_or(null(), |sizes| sizes.as_ptr());
        let global = global.as_ptr();
        // SAFETY: the handles are live, and each array has at least `dimensions` entries.
        status(unsafe {
            clEnqueueNDRangeKernel(
                self.queue,
                kernel.raw,
                *dimensions,
                offset,
                global,
                local,
                0,
                null(),
                null_mut(),
            )
        })
    }

    #[track_caller]
    pub fn enqueue(&self, kernel: &Kernel, range: Range) {
        self.try_enqueue(kernel, range).expect("clEnqueueNDRangeKernel");
    }

    #[track_caller]
    pub fn finish(&self) {
        // SAFETY: the queue is live.
        check(unsafe { clFinish(self.queue) });
    }

    /// Launches a kernel and waits for it.
    #[track_caller]
    pub fn run(&self, kernel: &Kernel, range: Range) {
        self.enqueue(kernel, range);
        self.finish();
    }
}

impl Drop for Cl {
    fn drop(&mut self) {
        // SAFETY: this object owns one reference to each.
        unsafe {
            clReleaseCommandQueue(self.queue);
            clReleaseContext(self.context);
        }
    }
}

/// An ND-range. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub dimensions: u32,
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
    pub offset: Option<[usize; 3]>,
}

impl Range {
    pub fn new(global: impl AsRef<[usize]>) -> Range {
        let global = global.as_ref();
        Range { dimensions: global.len() as u32, global: pad(global, 1), local: None, offset: None }
    }

    pub fn local(self, local: impl AsRef<[usize]>) -> Range {
        Range { local: Some(pad(local.as_ref(), 1)), ..self }
    }

    /// Sets the group size and rounds the global size up to whole groups, as host code for GPUs does.
    pub fn covered_by(self, local: impl AsRef<[usize]>) -> Range {
        let local = pad(local.as_ref(), 1);
        let global = std::array::from_fn(|axis| self.global[axis].next_multiple_of(local[axis]));
        Range { global, local: Some(local), ..self }
    }

    pub fn offset(self, offset: impl AsRef<[usize]>) -> Range {
        Range { offset: Some(pad(offset.as_ref(), 0)), ..self }
    }
}

fn pad(sizes: &[usize], filler: usize) -> [usize; 3] {
    let mut padded = [filler; 3];
    padded[..sizes.len()].copy_from_slice(sizes);
    padded
}
