//! A pipe as generated code sees it: a header, then a ring of packets.

/// The counters of the writing or the reading end. They count packets and never wrap.
#[repr(C, align(64))]
#[derive(Default)]
pub struct End {
    /// Packets asked for; a request that finds no room is taken back.
    pub claimed: u64,
    /// Packets handed out, which is the position of the next.
    pub reserved: u64,
    pub committed: u64,
    /// All packets below this position are committed. Commits come in any order, so it lags.
    pub settled: u64,
}

#[repr(C)]
#[derive(Default)]
pub struct Header {
    pub capacity: u64,
    pub packet_size: u64,
    /// The ring's length less one; it is a power of two so that no position needs a division.
    pub ring_mask: u64,
    pub writing: End,
    pub reading: End,
}

impl Header {
    /// The header of an empty pipe.
    pub fn new(packet_size: u32, packets: u32) -> Header {
        let capacity = u64::from(packets);
        let ring_mask = capacity.next_power_of_two() - 1;
        Header { capacity, packet_size: packet_size.into(), ring_mask, ..Header::default() }
    }
}

/// The memory that a pipe takes.
pub fn bytes(packet_size: u32, packets: u32) -> u64 {
    size_of::<Header>() as u64 + u64::from(packets).next_power_of_two() * u64::from(packet_size)
}
