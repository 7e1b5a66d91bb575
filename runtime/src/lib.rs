//! Devices, contexts, queues, events, memory, programs, kernels and the scheduler.

#[macro_use]
mod error;

mod command;
mod command_buffer;
mod context;
mod device;
mod event;
mod host;
mod kernel;
mod memory;
mod object;
mod program;
mod queue;
mod sampler;
mod scheduler;
mod semaphore;
#[cfg(test)]
mod tests;
#[cfg_attr(test, path = "tests/threading.rs")]
mod threading;

pub use command::Command;
pub use command::buffer::Rectangle;
pub use command::image::{ImageRegion, MappedImage};
pub use command_buffer::{CommandBuffer, LaunchProperties, MUTABLE_FIELDS, MutableCommand, Update};
pub use context::{Context, Notify};
pub use device::{Device, Partition};
pub use error::{Error, Result};
pub use event::{Event, EventCallback, Stamp};
pub use ferrocl_abi::timeline::now;
pub use ferrocl_jit::Detail;
pub use host::{Host, host};
pub use kernel::argument::{ArgumentKind, ArgumentValue};
pub use kernel::range::WorkRange;
pub use kernel::{Kernel, KernelLimits};
pub use memory::Memory;
pub use memory::image::{Image, ImageRequest, ImageType, Pitches, image_formats, max_image_buffer_size};
pub use memory::pipe::{MAX_PIPE_PACKET_SIZE, Pipe};
pub use memory::shared::{SharedAllocation, SharedKind};
pub use object::{Callback, Header};
pub use program::{BuildInfo, Origin, Program};
pub use queue::{DEVICE_QUEUE_MAX_SIZE, DEVICE_QUEUE_PREFERRED_SIZE, HOST_QUEUE_FLAGS, Queue, Submit};
pub use sampler::Sampler;
pub use semaphore::Semaphore;
