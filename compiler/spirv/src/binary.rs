//! Words, instructions and operands.

use std::hash::BuildHasher;

use spirv::Op;

use crate::{Error, LATEST_MINOR_VERSION, Result};

const HEADER_WORDS: usize = 5;

pub struct Binary(Vec<u32>);

impl Binary {
    pub fn new(bytes: &[u8]) -> Result<Binary> {
        let (chunks, rest) = bytes.as_chunks::<4>();
        let mut words: Vec<u32> = chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect();
        if words.first() == Some(&spirv::MAGIC_NUMBER.swap_bytes()) {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if words.first() != Some(&spirv::MAGIC_NUMBER) {
            refuse!("the module does not start with SPIR-V's magic number");
        }
        if words.len() < HEADER_WORDS || !rest.is_empty() {
            refuse!("the SPIR-V module is cut short at {} bytes", bytes.len());
        }
        let [_, major, minor, _] = words[1].to_be_bytes();
        if major != 1 || u32::from(minor) > LATEST_MINOR_VERSION {
            refuse!(
                "the module is SPIR-V {major}.{minor}, and the device reads 1.0 to 1.{LATEST_MINOR_VERSION}"
            );
        }
        Ok(Binary(words))
    }

    /// Tells the modules of one program apart.
    pub fn digest(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(&self.0)
    }

    pub fn instructions(&self) -> Result<Vec<Instruction<'_>>> {
        let (mut instructions, mut position) = (Vec::new(), HEADER_WORDS);
        while let Some(&first) = self.0.get(position) {
            let (length, code) = (first as usize >> 16, first & 0xFFFF);
            let Some(operands) = self.0.get(position + 1..position + length) else {
                refuse!("the SPIR-V instruction at word {position} has the impossible length {length}");
            };
            let Some(op) = Op::from_u32(code) else {
                refuse!("the SPIR-V instruction at word {position} has the unknown opcode {code}");
            };
            instructions.push(Instruction { op, operands, position });
            position += length;
        }
        Ok(instructions)
    }
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: &'a [u32],
    position: usize,
}

impl<'a> Instruction<'a> {
    /// Runs `read` on the operands, and blames this instruction for its error.
    pub fn read<T>(&self, read: impl FnOnce(Operands<'a>) -> Result<T>) -> Result<T> {
        read(Operands(self.operands)).map_err(|mut error| {
            error.place.get_or_insert_with(|| format!("Op{:?} at word {}", self.op, self.position));
            error
        })
    }
}

/// The operands that have not been read yet.
#[derive(Clone, Copy, Default)]
pub struct Operands<'a>(pub &'a [u32]);

impl<'a> Operands<'a> {
    pub fn optional(&mut self) -> Option<u32> {
        self.0.split_off_first().copied()
    }

    pub fn word(&mut self) -> Result<u32> {
        self.optional().ok_or_else(|| Error::new("an operand is missing"))
    }

    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        for word in &mut words {
            *word = self.word()?;
        }
        Ok(words)
    }

    /// A number that takes one word for each 32 of its `bits`.
    pub fn number(&mut self, bits: u16) -> Result<u64> {
        let low = self.word()?;
        Ok(u64::from(low) | if bits > 32 { u64::from(self.word()?) << 32 } else { 0 })
    }

    /// A member of one of SPIR-V's enumerations.
    pub fn choice<T>(&mut self, from_u32: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word()?;
        let kind = || std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
        from_u32(word).ok_or_else(|| Error::new(format!("{word} is no known {}", kind())))
    }

    pub fn string(&mut self) -> Result<String> {
        let bytes: Vec<u8> =
            self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        let Some(rest) = self.0.get(bytes.len() / 4 + 1..) else { refuse!("a string has no end") };
        self.0 = rest;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn rest(&mut self) -> &'a [u32] {
        std::mem::take(&mut self.0)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
