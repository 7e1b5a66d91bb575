//! A launch that is ready to run: its arguments, its arena and its units of work.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ferrocl_abi::float_mode::DefaultFloatMode;
use ferrocl_abi::launch::{LaunchBlock, NdRange};
use ferrocl_abi::limits::BASE_ALIGNMENT;
use ferrocl_abi::services::Services;
use ferrocl_workgroup::{SCRAP_BYTES, Space};
use smallvec::SmallVec;

use crate::accumulate::OwnCopy;
use crate::contest::Lap;
use crate::facts::extent_of;
use crate::stack::with_room_to_run;
use crate::units::Units;
use crate::variant::Variant;
use crate::{Argument, Error, KernelCode, Request};

/// Room for a cache miss or two beside the cycles that the compiler counted.
const SLOW_NANOS_PER_CYCLE: f32 = 2.0;

/// It can run any number of times.
pub struct Launch {
    variant: Arc<Variant>,
    lap: Option<Lap>,
    range: NdRange,
    groups: [u64; 3],
    units: Units,
    /// The argument block starts `padding` bytes in. If that is not 0, it is on the heap and does not move.
    arguments: SmallVec<[u128; 8]>,
    padding: usize,
    variables: usize,
    private_offset: usize,
    arena_bytes: usize,
    copies: Vec<OwnCopy>,
    services: Services,
}

impl Launch {
    pub(crate) fn new(
        kernel: &KernelCode,
        variant: Arc<Variant>,
        lap: Option<Lap>,
        request: &Request,
    ) -> Result<Launch, Error> {
        let (source, layout, range) = (kernel.source(), &variant.code.layout, request.range);
        let is_overaligned = source.argument_align > align_of::<u128>();
        let slack = if is_overaligned { source.argument_align.max(2 * size_of::<[u128; 8]>()) } else { 0 };
        let mut arguments =
            SmallVec::<[u128; 8]>::from_elem(0, (source.argument_bytes + slack).div_ceil(size_of::<u128>()));
        let padding = if is_overaligned {
            arguments.as_ptr().cast::<u8>().align_offset(source.argument_align)
        } else {
            0
        };
        let block = &mut bytemuck::cast_slice_mut::<u128, u8>(&mut arguments)[padding..];

        let mut used = layout.local_end as usize;
        let mut reserve = |bytes: usize| {
            let start = used.next_multiple_of(BASE_ALIGNMENT);
            used = start + bytes;
            start
        };
        let mut copies = Vec::new();
        for (index, (argument, &offset)) in request.arguments.iter().zip(&source.offsets).enumerate() {
            let accumulator =
                layout.accumulators.iter().find(|accumulator| accumulator.param as usize == index);
            let word = match (*argument, accumulator.zip(extent_of(argument))) {
                (Argument::Bytes(bytes), _) => {
                    block[offset as usize..][..bytes.len()].copy_from_slice(bytes);
                    continue;
                }
                (Argument::Pointer { address, .. }, Some((&accumulator, extent))) => {
                    let skew = extent.0 % BASE_ALIGNMENT;
                    let offset = reserve(skew + extent.1 - extent.0) + skew;
                    copies.push(OwnCopy { accumulator, extent, offset });
                    offset + address - extent.0
                }
                (Argument::Pointer { address, .. }, None) => address,
                (Argument::Local(bytes), _) => reserve(bytes as usize),
                (Argument::Image(image), _) => {
                    crate::images::write_argument(&mut block[offset as usize..], image);
                    continue;
                }
                (Argument::Sampler(bits), _) => bits as usize,
            };
            block[offset as usize..][..8].copy_from_slice(&word.to_ne_bytes());
        }

        let (span, groups) = (layout.tile.span(), range.groups());
        let group = if layout.linear { [range.local.iter().product(), 1, 1] } else { range.local };
        let frames: u64 = match variant.facts.space {
            _ if !layout.suspends => 1,
            Space::Items => layout.tile.block().items() / layout.tile.items(),
            Space::Groups => (0..3).map(|d| group[d].div_ceil(span[d])).product(),
        };
        let private_offset = reserve((frames * layout.frame_bytes) as usize);
        let units = match variant.facts.space {
            Space::Items => Units::new(range.global, span, layout.tile.order()),
            Space::Groups => Units::new(groups, [1; 3], [0, 1, 2]),
        };
        let services = Services::default();
        if *crate::source::IS_CHECKED {
            crate::checks::describe(&services, kernel, request);
        }
        Ok(Launch {
            units: units.ok_or_else(|| Error("the launch has more than 2^62 work-items".into()))?,
            variables: request.variables.expose_provenance(),
            arena_bytes: used + SCRAP_BYTES as usize,
            variant,
            lap,
            range,
            groups,
            arguments,
            padding,
            private_offset,
            copies,
            services,
        })
    }

    /// The work comes in this many units, to be started in rising order.
    pub fn units(&self) -> u64 {
        self.units.count()
    }

    /// The size of the arena that each thread needs.
    pub fn arena_bytes(&self) -> usize {
        self.arena_bytes
    }

    fn items(&self) -> f32 {
        self.range.items() as f32
    }

    /// A rough upper bound on one thread's time for all of it, if the kernel has no loop of unknown length.
    pub fn bounded_time(&self) -> Option<Duration> {
        let layout = &self.variant.code.layout;
        let items = self.items().max(layout.tile.items() as f32);
        layout.bounded.then(|| Duration::from_nanos((items * layout.cycles * SLOW_NANOS_PER_CYCLE) as u64))
    }

    /// What one thread should need for all of it, going by earlier launches.
    pub fn expected_time(&self) -> Option<Duration> {
        self.variant.expected_time(self.items())
    }

    pub fn services(&self) -> &Services {
        &self.services
    }

    /// Runs the claimed units on this thread, in the default floating-point mode, and restores the thread's mode.
    ///
    /// # Safety
    /// The arguments' memory is alive, and `arena` is this thread's own, page-aligned and large enough.
    pub unsafe fn run(&self, claims: impl Iterator<Item = Range<u64>>, arena: *mut u8) {
        let block = LaunchBlock {
            range: self.range,
            groups: self.groups,
            arguments: self.arguments.as_ptr().cast::<u8>().wrapping_add(self.padding),
            variables: std::ptr::with_exposed_provenance_mut(self.variables),
            services: &self.services,
            private_offset: self.private_offset as u64,
            arena_bytes: self.arena_bytes as u64,
        };
        let _mode = DefaultFloatMode::enter();
        // SAFETY: the code was made for facts that hold for this launch, and the caller vouches for the memory.
        with_room_to_run(self.variant.code.bytes, || unsafe {
            self.copies.iter().for_each(|copy| copy.clear(arena));
            claims
                .flat_map(|units| self.units.chunks(units))
                .for_each(|chunk| (self.variant.code.entry)(&block, &chunk, arena));
            self.copies.iter().for_each(|copy| copy.merge(arena));
        });
    }

    /// Reports the time that all threads together spent on the launch, so that hot kernels get better code.
    pub fn finished(&self, elapsed: Duration) {
        let nanos = elapsed.as_nanos() as u64;
        self.variant.heat.fetch_add(nanos, Relaxed);
        let pace = nanos as f32 / self.items();
        self.variant.pace.store(pace.to_bits(), Relaxed);
        self.lap.iter().for_each(|lap| lap.record(pace));
    }
}
