//! One flat address space that notices races and reads of undefined bytes.

use std::ops::Range;

use super::Problem;
use super::arithmetic::{Lane, Value};
use crate::types::Type;

/// `None` is a byte that was never written, or padding.
pub type Byte = Option<u8>;

/// Accesses of one kind commute with each other, except exclusive ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Exclusive,
    Commuting(u32),
}

/// Global memory comes first, then local memory, then what nobody shares.
#[derive(Default)]
pub struct Memory {
    pub bytes: Vec<Byte>,
    local: Range<usize>,
    /// For each global byte, its use by groups during the launch.
    by_groups: Vec<Users>,
    /// For each shared byte, its use by work-items since the last barrier.
    by_items: Vec<Users>,
    global_epoch: u32,
    local_epoch: u32,
    launch: u32,
    group: u32,
    pub item: u32,
}

#[derive(Clone, Copy)]
struct Users {
    epoch: u32,
    sole: Option<u32>,
    access: Access,
}

impl Users {
    /// Whether the byte is still free of races.
    fn admit(&mut self, epoch: u32, user: u32, access: Access) -> bool {
        if self.epoch != epoch {
            *self = Users { epoch, sole: Some(user), access };
        }
        self.sole = self.sole.filter(|sole| *sole == user);
        if self.access != access {
            self.access = Access::Exclusive;
        }
        self.sole.is_some() || self.access != Access::Exclusive
    }
}

impl Memory {
    pub fn allocate(&mut self, size: usize) -> Range<usize> {
        let start = self.bytes.len();
        self.bytes.resize(start + size, None);
        start..start + size
    }

    /// Declares all that is allocated so far shared, and local from `start` on.
    pub fn share(&mut self, start: usize) {
        let nobody = Users { epoch: 0, sole: None, access: Access::Read };
        self.local = start..self.bytes.len();
        self.by_groups = vec![nobody; start];
        self.by_items = vec![nobody; self.local.end];
    }

    pub fn begin_launch(&mut self) {
        self.launch += 1;
    }

    pub fn begin_group(&mut self) {
        self.bytes[self.local.clone()].fill(None);
        self.group += 1;
        self.fence(true);
    }

    pub fn fence(&mut self, global: bool) {
        self.local_epoch += 1;
        self.global_epoch += u32::from(global);
    }

    pub fn touch(&mut self, address: usize, size: usize, access: Access) -> Result<&mut [Byte], Problem> {
        if address < self.local.end {
            let global = address < self.local.start;
            let epoch = if global { self.global_epoch } else { self.local_epoch };
            for byte in address..address + size {
                if !self.by_items[byte].admit(epoch, self.item, access)
                    || global && !self.by_groups[byte].admit(self.launch, self.group, access)
                {
                    return Err(Problem::Race);
                }
            }
        }
        Ok(&mut self.bytes[address..address + size])
    }
}

pub fn decode(ty: &Type, bytes: &[Byte]) -> Result<Value, Problem> {
    let (scalar, lanes) = ty.shape();
    let mut value = Value::default();
    for (lane, bytes) in value[..lanes].iter_mut().zip(bytes.chunks(scalar.size())) {
        let bits = bytes.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | u64::from((*byte)?)));
        *lane = Lane(bits.ok_or(Problem::Uninitialised)?);
        if scalar.is_real() && lane.real(scalar).is_nan() {
            return Err(Problem::Unspecified);
        }
    }
    Ok(value)
}

pub fn encode(ty: &Type, value: &Value, bytes: &mut [Byte]) {
    let (scalar, lanes) = ty.shape();
    let mut source =
        value[..lanes].iter().flat_map(|lane| lane.0.to_le_bytes().into_iter().take(scalar.size()));
    bytes.fill_with(|| source.next());
}
