//! Handles. Each is the address of an object inside an `Arc`, and each reference of the application's is one count.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ferrocl_runtime::*;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use smallvec::SmallVec;

use super::FromC;
use super::input::counted;
use super::report::{refuse, require};
use crate::dispatch::TABLE;

/// What a handle can stand for.
///
/// # Safety
/// The type starts with a [`Header`], and no other type has its `KIND`.
pub unsafe trait Object {
    const KIND: u32;
    const NAME: &str;
    /// The code that refuses a bad handle of this type.
    const INVALID: cl_int;

    fn header(&self) -> &Header;
}

macro_rules! objects {
    ($($type:ident: $name:literal, $invalid:ident, |$object:pat_param| $context:expr;)*) => {
        #[repr(u32)]
        enum Kind {
            Platform = 0xFE22_0C10,
            $($type),*
        }

        $(
            const _: () = assert!(std::mem::offset_of!($type, header) == 0);

            // SAFETY: the assertion above, and each type has its own variant of `Kind`.
            unsafe impl Object for $type {
                const KIND: u32 = Kind::$type as u32;
                const NAME: &str = $name;
                const INVALID: cl_int = $invalid;

                fn header(&self) -> &Header {
                    &self.header
                }
            }
        )*

        /// The context of an object of any type.
        ///
        /// # Safety
        /// `raw` is null or a handle.
        pub unsafe fn context_of(raw: *mut c_void) -> Option<Arc<Context>> {
            $(
                // SAFETY: the caller's promise.
                if let Some($object) = unsafe { Handle::<$type>::open(raw) } {
                    return Option::<&Arc<Context>>::cloned($context);
                }
            )*
            None
        }
    };
}

objects! {
    Device: "device", CL_INVALID_DEVICE, |_| None;
    Context: "context", CL_INVALID_CONTEXT, |context| Some(&*context);
    Queue: "command queue", CL_INVALID_COMMAND_QUEUE, |queue| Some(queue.context());
    Event: "event", CL_INVALID_EVENT, |event| Some(event.context());
    Memory: "memory object", CL_INVALID_MEM_OBJECT, |memory| Some(memory.context());
    Sampler: "sampler", CL_INVALID_SAMPLER, |sampler| Some(sampler.context());
    Program: "program", CL_INVALID_PROGRAM, |program| Some(program.context());
    Kernel: "kernel", CL_INVALID_KERNEL, |kernel| Some(kernel.context());
    Semaphore: "semaphore", CL_INVALID_SEMAPHORE_KHR, |semaphore| Some(semaphore.context());
    CommandBuffer: "command buffer", CL_INVALID_COMMAND_BUFFER_KHR, |buffer| Some(buffer.context());
    MutableCommand: "mutable command", CL_INVALID_MUTABLE_COMMAND_KHR, |command| Some(command.kernel().context());
}

/// An object that the application lends for one call.
pub struct Handle<T>(ManuallyDrop<Arc<T>>);

impl<T> Deref for Handle<T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.0
    }
}

impl<T: Object> Handle<T> {
    /// # Safety
    /// `raw` is null or a handle, of any type or driver, whose object outlives the result.
    #[inline]
    pub unsafe fn open(raw: *mut c_void) -> Option<Self> {
        let header = raw.cast::<Header>();
        if header.is_null() || !header.is_aligned() {
            return None;
        }
        // SAFETY: every driver's objects start with a table's address, and only ours are read further.
        let is_ours =
            unsafe { *raw.cast::<usize>() == table_address() && (*header).kind.load(Relaxed) == T::KIND };
        // SAFETY: `handle_of` took this address from an `Arc<T>`, and the copy is never dropped.
        is_ours.then(|| Handle(ManuallyDrop::new(unsafe { Arc::from_raw(raw.cast()) })))
    }

    /// As [`Handle::open`], but it refuses a bad handle with `code`.
    ///
    /// # Safety
    /// As there.
    #[inline]
    pub unsafe fn open_or(raw: *mut c_void, code: cl_int) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::open(raw) }.ok_or_else(|| bad_handle(raw, T::NAME, code))
    }

    /// How many references the application holds.
    pub fn references(&self) -> cl_uint {
        self.header().references.load(Relaxed)
    }

    pub fn raw(&self) -> *mut c_void {
        Arc::as_ptr(self).cast_mut().cast()
    }
}

#[cold]
fn bad_handle(raw: *mut c_void, name: &str, code: cl_int) -> Error {
    Error::new(
        code,
        if raw.is_null() { format!("the {name} is null") } else { format!("{raw:p} is no {name}") },
    )
}

impl<T: Object> FromC<*mut c_void> for Handle<T> {
    #[inline]
    unsafe fn from_c(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Handle::open_or(raw, T::INVALID) }
    }
}

impl<T: Object> FromC<*mut c_void> for Option<Handle<T>> {
    unsafe fn from_c(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        (!raw.is_null()).then(|| unsafe { Handle::from_c(raw) }).transpose()
    }
}

/// A list of objects, which may be empty.
pub struct Handles<T>(SmallVec<[Handle<T>; 4]>);

impl<T> Default for Handles<T> {
    fn default() -> Self {
        Handles(SmallVec::new())
    }
}

impl<T: Object> Handles<T> {
    /// Refuses a bad list with `bad_list`, and a bad handle in it with `bad_item`.
    ///
    /// # Safety
    /// `list` is null or holds `count` values as [`Handle::open`] wants them.
    #[inline]
    pub unsafe fn open(
        count: cl_uint,
        list: *const *mut c_void,
        bad_list: cl_int,
        bad_item: cl_int,
    ) -> Result<Self> {
        let mut handles = Self::default();
        // SAFETY: the caller's promise.
        unsafe {
            for &raw in counted(count, list, bad_list, T::NAME)? {
                handles.0.push(Handle::open_or(raw, bad_item)?);
            }
        }
        Ok(handles)
    }

    #[inline]
    pub fn all(&self) -> SmallVec<[&Arc<T>; 4]> {
        self.0.iter().map(Deref::deref).collect()
    }

    pub fn into_first(self) -> Option<Handle<T>> {
        self.0.into_iter().next()
    }

    pub fn at_least_one(&self) -> Result<SmallVec<[&Arc<T>; 4]>> {
        require!(!self.0.is_empty(), CL_INVALID_VALUE, "the {} list is empty", T::NAME);
        Ok(self.all())
    }
}

impl<T: Object> FromC<(cl_uint, *const *mut c_void)> for Handles<T> {
    unsafe fn from_c((count, list): (cl_uint, *const *mut c_void)) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Handles::open(count, list, CL_INVALID_VALUE, T::INVALID) }
    }
}

fn table_address() -> usize {
    &raw const TABLE as usize
}

/// The handle of an object, with no new reference.
pub fn handle_of<T: Object>(object: &Arc<T>) -> *mut c_void {
    let header = object.header();
    if header.kind.load(Relaxed) != T::KIND {
        header.table.store(table_address(), Relaxed);
        header.kind.store(T::KIND, Relaxed);
    }
    Arc::as_ptr(object).cast_mut().cast()
}

/// Gives a reference to the application.
pub fn hand_out<T: Object>(object: Arc<T>) -> *mut c_void {
    object.header().references.fetch_add(1, Relaxed);
    handle_of(&ManuallyDrop::new(object))
}

pub fn retain<T: Object>(object: Handle<T>) -> Result<()> {
    hand_out(Arc::clone(&object));
    Ok(())
}

pub fn release<T: Object>(object: Handle<T>) -> Result<()> {
    // One release too many must not take away a count that another object owns.
    if object.header().references.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_err() {
        refuse!(T::INVALID, "the application holds no reference to this {}", T::NAME);
    }
    drop(ManuallyDrop::into_inner(object.0));
    Ok(())
}

/// What a call that returns a pointer can make.
pub trait Created {
    fn into_c(self, pointer: &mut *mut c_void) -> Result<()>;
}

impl<T: Object> Created for Arc<T> {
    fn into_c(self, pointer: &mut *mut c_void) -> Result<()> {
        *pointer = hand_out(self);
        Ok(())
    }
}

impl<T> Created for *mut T {
    fn into_c(self, pointer: &mut *mut c_void) -> Result<()> {
        *pointer = self.cast();
        Ok(())
    }
}

/// An object that is returned even if the call fails, as a program is for the log of its failed link.
impl<T: Created> Created for (T, Result<()>) {
    fn into_c(self, pointer: &mut *mut c_void) -> Result<()> {
        self.0.into_c(pointer).and(self.1)
    }
}

/// The one platform. Where the specification leaves a null handle to the driver, it means this one.
pub struct Platform;

impl Platform {
    pub fn raw() -> cl_platform_id {
        /// Laid out as a [`Header`], since the platform may be passed where another handle belongs.
        #[repr(C)]
        struct Start(&'static cl_icd_dispatch, [u32; 2]);
        static PLATFORM: Start = Start(&TABLE, [Kind::Platform as u32, 1]);
        (&raw const PLATFORM).cast_mut().cast()
    }
}

impl FromC<*mut c_void> for Platform {
    unsafe fn from_c(raw: *mut c_void) -> Result<Platform> {
        require!(
            raw.is_null() || raw == Platform::raw(),
            CL_INVALID_PLATFORM,
            "{raw:p} is not this platform"
        );
        Ok(Platform)
    }
}
