//! Kernel arguments: what the application sets, and what a launch receives.

use std::sync::{Arc, Weak};

use ferrocl_ir::KernelInfo;
use ferrocl_ir::source::{AddressSpace, SourceType};
use ferrocl_jit::Argument;
use smallvec::SmallVec;

use crate::command::launch::Latest;
use crate::command::step::Held;
use crate::{Context, Memory, Queue, Result, Sampler, SharedAllocation};

/// What a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// A value of this many bytes.
    Bytes(usize),
    /// A buffer, null or a pointer.
    Buffer,
    Local,
    Image,
    Pipe,
    Sampler,
    Queue,
}

impl ArgumentKind {
    pub(crate) fn of(ty: &SourceType) -> ArgumentKind {
        match ty {
            SourceType::Pointer(AddressSpace::Local, _) => ArgumentKind::Local,
            SourceType::Pointer(..) => ArgumentKind::Buffer,
            SourceType::Image(..) => ArgumentKind::Image,
            SourceType::Pipe(_) => ArgumentKind::Pipe,
            SourceType::Sampler => ArgumentKind::Sampler,
            SourceType::Queue => ArgumentKind::Queue,
            SourceType::Number(number) | SourceType::Atomic(number) => {
                ArgumentKind::Bytes(number.size() as usize)
            }
            SourceType::Aggregate { size, .. } => ArgumentKind::Bytes(*size as usize),
            SourceType::Void | SourceType::Bool => ArgumentKind::Bytes(1),
            SourceType::Event | SourceType::ReserveId | SourceType::ClkEvent => ArgumentKind::Bytes(8),
        }
    }
}

#[derive(Clone, Copy)]
pub enum ArgumentValue<'a> {
    Bytes(&'a [u8]),
    /// A buffer, an image or a pipe.
    Memory(&'a Arc<Memory>),
    /// An address in shared, device or system memory. Zero is the null buffer.
    Pointer(usize),
    Local(usize),
    Sampler(&'a Sampler),
    Queue(&'a Arc<Queue>),
}

/// The spec forbids a kernel to keep its arguments alive.
#[derive(Clone)]
enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    Memory(Weak<Memory>),
    Pointer(usize, Weak<SharedAllocation>),
    Local(u64),
    Sampler(u32),
    Queue(Weak<Queue>),
}

impl Value {
    fn is(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Bytes(a), Value::Bytes(b)) => a == b,
            (Value::Memory(a), Value::Memory(b)) => a.ptr_eq(b),
            (Value::Pointer(a, in_a), Value::Pointer(b, in_b)) => a == b && in_a.ptr_eq(in_b),
            (Value::Local(a), Value::Local(b)) => a == b,
            (Value::Sampler(a), Value::Sampler(b)) => a == b,
            _ => false,
        }
    }
}

#[derive(Clone)]
pub struct Arguments {
    values: Vec<Value>,
    indirect_access: bool,
    /// Forgotten at every change.
    pub latest: Option<Latest>,
}

impl Arguments {
    pub fn new(count: usize) -> Arguments {
        Arguments { values: vec![Value::Unset; count], indirect_access: false, latest: None }
    }

    pub fn has_indirect_access(&self) -> bool {
        self.indirect_access
    }

    pub fn allow_indirect_access(&mut self) {
        if !self.indirect_access {
            (self.indirect_access, self.latest) = (true, None);
        }
    }

    pub fn set(
        &mut self,
        context: &Context,
        index: usize,
        ty: &SourceType,
        value: ArgumentValue,
    ) -> Result<()> {
        let value = match (ArgumentKind::of(ty), value) {
            (ArgumentKind::Bytes(size), ArgumentValue::Bytes(bytes)) => {
                let given = bytes.len();
                require!(
                    given == size,
                    CL_INVALID_ARG_SIZE,
                    "argument {index} has {size} bytes, not {given}"
                );
                Value::Bytes(SmallVec::from_slice(bytes))
            }
            (
                ArgumentKind::Buffer | ArgumentKind::Image | ArgumentKind::Pipe,
                ArgumentValue::Memory(memory),
            ) => {
                context.check_same(memory.context(), "the memory object")?;
                memory.check_argument(ty)?;
                Value::Memory(Arc::downgrade(memory))
            }
            (ArgumentKind::Buffer, ArgumentValue::Pointer(address)) => {
                let allocation = context.shared_allocation(address);
                Value::Pointer(address, allocation.as_ref().map_or_else(Weak::new, Arc::downgrade))
            }
            (ArgumentKind::Local, ArgumentValue::Local(bytes)) => Value::Local(bytes as u64),
            (ArgumentKind::Sampler, ArgumentValue::Sampler(sampler)) => {
                context.check_same(sampler.context(), "the sampler")?;
                Value::Sampler(sampler.bits())
            }
            (ArgumentKind::Queue, ArgumentValue::Queue(queue)) => {
                let is_valid = queue.is_on_device() && std::ptr::eq(&**queue.context(), context);
                require!(
                    is_valid,
                    CL_INVALID_DEVICE_QUEUE,
                    "the queue is not an on-device queue of this context"
                );
                Value::Queue(Arc::downgrade(queue))
            }
            (kind, _) => {
                return Err(error!(CL_INVALID_ARG_VALUE, "argument {index} takes a value of kind {kind:?}"));
            }
        };
        if !self.values[index].is(&value) {
            (self.values[index], self.latest) = (value, None);
        }
        Ok(())
    }

    pub fn are_all_set(&self) -> bool {
        !self.values.iter().any(|value| matches!(value, Value::Unset))
    }

    pub fn local_bytes(&self) -> u64 {
        let bytes = |value: &Value| if let Value::Local(bytes) = value { *bytes } else { 0 };
        self.values.iter().map(bytes).fold(0, u64::saturating_add)
    }

    /// Adds the arguments' objects to `held`, and says whether all are still there.
    #[inline]
    pub fn hold(&self, held: &mut Held) -> bool {
        self.values.iter().all(|value| match value {
            Value::Memory(memory) => memory.upgrade().map(|memory| held.push(memory)).is_some(),
            Value::Queue(queue) => queue.upgrade().map(|queue| held.push(queue)).is_some(),
            Value::Pointer(_, allocation) if !allocation.ptr_eq(&Weak::new()) => {
                allocation.upgrade().map(|allocation| held.push(allocation)).is_some()
            }
            _ => true,
        })
    }

    /// Adds each argument to `resolved`. Those are valid as long as `held` is kept.
    pub fn resolve<'a>(
        &'a self,
        kernel: &KernelInfo,
        resolved: &mut SmallVec<[Argument<'a>; 16]>,
        held: &mut Held,
    ) -> Result<()> {
        let opaque = |address| Argument::Pointer { address, extent: Some((address, address)) };
        for (index, value) in self.values.iter().enumerate() {
            let refusal = |state| {
                let name = &kernel.args[index].name;
                error!(
                    CL_INVALID_KERNEL_ARGS,
                    "argument {index} ({name}) of the kernel {} {state}", kernel.name
                )
            };
            resolved.push(match value {
                Value::Unset => return Err(refusal("is not set")),
                Value::Bytes(bytes) => Argument::Bytes(bytes),
                Value::Local(bytes) => Argument::Local(*bytes),
                Value::Sampler(bits) => Argument::Sampler(*bits),
                Value::Memory(memory) => {
                    let memory = memory.upgrade().ok_or_else(|| refusal("has been released"))?;
                    // SAFETY: `held` keeps the object where it is for as long as the argument is used.
                    let argument = unsafe { &*Arc::as_ptr(&memory) }.as_argument();
                    held.push(memory);
                    argument
                }
                Value::Pointer(0, _) => opaque(0),
                Value::Pointer(address, allocation) => {
                    let allocation = allocation.upgrade();
                    let extent =
                        allocation.as_ref().map(|known| (known.address(), known.address() + known.size()));
                    held.extend(allocation.map(|allocation| allocation as _));
                    Argument::Pointer { address: *address, extent }
                }
                Value::Queue(queue) => {
                    held.push(queue.upgrade().ok_or_else(|| refusal("has been released"))?);
                    opaque(queue.as_ptr() as usize)
                }
            });
        }
        Ok(())
    }
}
