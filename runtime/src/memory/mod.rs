//! Memory objects. Host and device share memory, so each has one address, and mapping copies nothing.

pub mod block;
pub mod flags;
pub mod image;
pub mod mapping;
pub mod pipe;
pub mod shared;

use std::sync::{Arc, Mutex};

use ferrocl_abi::limits::BASE_ALIGNMENT;
use ferrocl_ir::source::SourceType;
use ferrocl_jit::Argument;
use opencl_sys::*;

use self::block::Block;
use crate::command::transfer::{Place, Transfer};
use crate::object::{Destructors, lock};
use crate::{Callback, Context, Header, Result, SharedAllocation, host};

/// A buffer, an image or a pipe.
#[repr(C)]
pub struct Memory {
    pub header: Header,
    kind: Kind,
    flags: u64,
    properties: Vec<u64>,
    address: usize,
    size: usize,
    /// The pointers that mapping has given out.
    maps: Mutex<Vec<usize>>,
    /// These fields are dropped in this order, which is the one that callbacks expect.
    destructors: Destructors,
    storage: Storage,
    context: Arc<Context>,
}

enum Kind {
    Buffer,
    Image(Box<image::Image>),
    Pipe(pipe::Pipe),
}

enum Storage {
    Own(Block),
    /// The application's memory, which may be a shared allocation.
    Host(usize, Option<Arc<SharedAllocation>>),
    Parent(Arc<Memory>, usize),
}

impl Storage {
    fn host(context: &Context, pointer: *mut u8) -> Storage {
        Storage::Host(pointer as usize, context.shared_allocation(pointer as usize))
    }

    fn address(&self) -> usize {
        match self {
            Storage::Own(block) => block.address(),
            Storage::Host(address, _) => *address,
            Storage::Parent(parent, offset) => parent.address + offset,
        }
    }
}

impl Memory {
    fn new(
        context: &Arc<Context>,
        kind: Kind,
        flags: u64,
        properties: Vec<u64>,
        storage: Storage,
        size: usize,
    ) -> Arc<Memory> {
        Arc::new(Memory {
            header: Header::default(),
            kind,
            flags,
            properties,
            address: storage.address(),
            size,
            maps: Mutex::default(),
            destructors: Destructors::default(),
            storage,
            context: context.clone(),
        })
    }

    /// `properties` is kept for queries.
    ///
    /// # Safety
    /// `host_pointer` is null or spans `size` bytes, for the buffer's life with `CL_MEM_USE_HOST_PTR`.
    pub unsafe fn buffer(
        context: &Arc<Context>,
        flags: u64,
        size: usize,
        host_pointer: *mut u8,
        properties: Vec<u64>,
    ) -> Result<Arc<Memory>> {
        flags::check(flags)?;
        let limit = host().max_allocation;
        require!(
            (1..=limit).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "a buffer has 1 to {limit} bytes, not {size}"
        );
        flags::check_host_pointer(flags, host_pointer)?;
        let storage = if flags & CL_MEM_USE_HOST_PTR != 0 {
            Storage::host(context, host_pointer)
        } else {
            Storage::Own(Block::new(size)?)
        };
        if let Storage::Host(address, Some(shared)) = &storage {
            let fits = address + size <= shared.address() + shared.size();
            require!(
                fits,
                CL_INVALID_BUFFER_SIZE,
                "the buffer is larger than the shared allocation under it"
            );
        }
        if flags & CL_MEM_COPY_HOST_PTR != 0 {
            let (to, from) = (Place::linear(storage.address()), Place::linear(host_pointer as usize));
            // SAFETY: both span `size` bytes.
            unsafe { Transfer::copy(to, from, [size, 1, 1]).run_now(context) }?;
        }
        let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
        Ok(Memory::new(context, Kind::Buffer, flags, properties, storage, size))
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: u64, origin: usize, size: usize) -> Result<Arc<Memory>> {
        self.check_buffer()?;
        require!(self.parent().is_none(), CL_INVALID_MEM_OBJECT, "a sub-buffer cannot have sub-buffers");
        let flags = flags::inherit(flags, self.flags)?;
        require!(size > 0, CL_INVALID_BUFFER_SIZE, "a sub-buffer cannot be empty");
        self.range(origin, size)?;
        require!(
            origin.is_multiple_of(BASE_ALIGNMENT),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the origin {origin} is not a multiple of {BASE_ALIGNMENT}"
        );
        Ok(Memory::new(
            &self.context,
            Kind::Buffer,
            flags,
            Vec::new(),
            Storage::Parent(self.clone(), origin),
            size,
        ))
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// One of `CL_MEM_OBJECT_*`.
    pub fn object_type(&self) -> u32 {
        match &self.kind {
            Kind::Buffer => CL_MEM_OBJECT_BUFFER,
            Kind::Image(image) => image.image_type.code(),
            Kind::Pipe(_) => CL_MEM_OBJECT_PIPE,
        }
    }

    pub fn flags(&self) -> u64 {
        self.flags
    }

    pub fn properties(&self) -> &[u64] {
        &self.properties
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Where the contents are, for host and kernels alike. It never changes.
    pub fn address(&self) -> *mut u8 {
        self.address as *mut u8
    }

    /// Null unless the contents are in the application's memory.
    pub fn host_pointer(&self) -> *mut u8 {
        if self.flags & CL_MEM_USE_HOST_PTR != 0 { self.address() } else { std::ptr::null_mut() }
    }

    /// The object whose storage this one shares.
    pub fn parent(&self) -> Option<&Arc<Memory>> {
        if let Storage::Parent(parent, _) = &self.storage { Some(parent) } else { None }
    }

    /// Where a sub-buffer starts in its parent.
    pub fn offset(&self) -> usize {
        if let Storage::Parent(_, offset) = self.storage { offset } else { 0 }
    }

    pub fn uses_svm_pointer(&self) -> bool {
        match &self.storage {
            Storage::Own(_) => false,
            Storage::Host(_, shared) => shared.is_some(),
            Storage::Parent(parent, _) => parent.uses_svm_pointer(),
        }
    }

    pub fn map_count(&self) -> usize {
        lock(&self.maps).len()
    }

    pub fn on_destroy(&self, callback: Callback) {
        self.destructors.add(callback);
    }

    pub(crate) fn check_buffer(&self) -> Result<()> {
        require!(
            matches!(self.kind, Kind::Buffer),
            CL_INVALID_MEM_OBJECT,
            "the memory object is not a buffer"
        );
        Ok(())
    }

    /// Checks that the object suits a kernel parameter of type `ty`.
    pub(crate) fn check_argument(&self, ty: &SourceType) -> Result<()> {
        match (&self.kind, ty) {
            (Kind::Image(image), &SourceType::Image(kind, access)) => {
                image.check_argument(self.flags, kind, access)
            }
            (Kind::Buffer, SourceType::Pointer(..)) | (Kind::Pipe(_), SourceType::Pipe(_)) => Ok(()),
            _ => Err(error!(CL_INVALID_MEM_OBJECT, "the memory object is not of the argument's kind")),
        }
    }

    pub(crate) fn as_argument(&self) -> Argument<'_> {
        let address = self.address;
        match &self.kind {
            Kind::Image(image) => Argument::Image(&image.descriptor),
            Kind::Buffer => Argument::Pointer { address, extent: Some((address, address + self.size)) },
            Kind::Pipe(_) => Argument::Pointer { address, extent: Some((address, address)) },
        }
    }

    /// The address of `size` bytes at `offset`, if the object has them.
    pub(crate) fn range(&self, offset: usize, size: usize) -> Result<usize> {
        require!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            CL_INVALID_VALUE,
            "{size} bytes at offset {offset} reach past the buffer's {} bytes",
            self.size
        );
        Ok(self.address + offset)
    }

    pub(crate) fn add_map(&self, address: usize) {
        lock(&self.maps).push(address);
    }

    pub(crate) fn remove_map(&self, address: usize) -> Result<()> {
        let mut maps = lock(&self.maps);
        let index = maps.iter().rposition(|&mapped| mapped == address);
        maps.swap_remove(
            index.ok_or_else(|| error!(CL_INVALID_VALUE, "{address:#x} is not a mapping of the object"))?,
        );
        Ok(())
    }
}
