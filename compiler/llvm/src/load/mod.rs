//! Puts an object's code into memory.
//!
//! Our objects hold only code and constants, with a few kinds of relocation. Linking them here takes no lock and
//! none of LLVM's set-up, so a process that finds its kernels in the cache never starts LLVM.

mod libcalls;
mod tools;

use ferrocl_abi::settings;
use memmap2::{Mmap, MmapMut};
use object::elf::{self, FileHeader64};
use object::read::elf::ElfFile;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex,
    SectionKind, SymbolIndex, SymbolKind,
};
use rustc_hash::FxHashMap;

use crate::Error;

type Elf<'a> = ElfFile<'a, FileHeader64<LittleEndian>>;

/// `jmp [rip + 2]` and padding. The address of an outside function follows, so a call reaches it from anywhere.
const JUMP: [u8; 8] = [0xFF, 0x25, 2, 0, 0, 0, 0x0F, 0x0B];
const STUB_BYTES: usize = 16;

/// Machine code in memory; dropping it unloads the code.
pub struct LoadedObject {
    exports: FxHashMap<String, usize>,
    _registration: Option<tools::Registration>,
    /// Leaked once perf has been told of it, since its list cannot give an address a new meaning.
    _memory: Option<Mmap>,
}

fn fault(reason: impl std::fmt::Display) -> Error {
    Error(format!("cannot load machine code: {reason}"))
}

impl LoadedObject {
    /// `resolve` gives the address of a host function's symbol.
    pub fn load(object: &[u8], resolve: &dyn Fn(&str) -> Option<usize>) -> Result<LoadedObject, Error> {
        let file = Elf::parse(object).map_err(fault)?;
        let mut image = Image::new(&file)?;
        let mut exports = FxHashMap::default();
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            let name = symbol.name().map_err(fault)?;
            if symbol.is_undefined() {
                let address = resolve(name).or_else(|| libcalls::address(name));
                image.fill_stub(
                    symbol.index(),
                    address.ok_or_else(|| fault(format!("`{name}` is unknown")))?,
                )?;
            } else {
                exports.insert(name.into(), image.address(symbol.index())?);
            }
        }
        image.relocate()?;
        let placed = file.section_by_name(".debug_line").map(|_| image.with_addresses(object)).transpose()?;
        let is_profiled = settings::PERF.is_on();
        if is_profiled {
            tools::name_for_perf(image.functions());
        }
        let mut memory = Some(image.memory.make_exec().map_err(fault)?);
        if is_profiled {
            std::mem::forget(memory.take());
        }
        Ok(LoadedObject { exports, _registration: placed.map(tools::Registration::new), _memory: memory })
    }

    pub fn address(&self, symbol: &str) -> Result<usize, Error> {
        self.exports.get(symbol).copied().ok_or_else(|| Error(format!("the code does not export `{symbol}`")))
    }
}

struct Image<'a> {
    file: &'a Elf<'a>,
    memory: MmapMut,
    /// Offsets into `memory`.
    sections: FxHashMap<SectionIndex, usize>,
    stubs: FxHashMap<SymbolIndex, usize>,
}

impl<'a> Image<'a> {
    fn new(file: &'a Elf<'a>) -> Result<Image<'a>, Error> {
        let undefined = file.symbols().filter(|symbol| symbol.is_global() && symbol.is_undefined());
        let stubs: FxHashMap<_, _> =
            undefined.map(|symbol| symbol.index()).zip((0..).step_by(STUB_BYTES)).collect();
        let is_loaded = |kind| {
            use SectionKind::*;
            matches!(kind, Text | ReadOnlyData | ReadOnlyDataWithRel | ReadOnlyString | Data)
        };
        let loaded: Vec<_> = file.sections().filter(|section| is_loaded(section.kind())).collect();
        let align = |section: &_| ObjectSection::align(section).clamp(1, 1 << 30) as usize;
        let room = |section: &_| ObjectSection::data(section).map_or(0, <[u8]>::len) + align(section);
        let mut end = stubs.len() * STUB_BYTES;
        let memory = MmapMut::map_anon(end + loaded.iter().map(room).sum::<usize>() + 1).map_err(fault)?;
        let mut image = Image { file, memory, sections: FxHashMap::default(), stubs };
        for section in &loaded {
            let start = (image.base() + end).next_multiple_of(align(section)) - image.base();
            let data = section.data().map_err(fault)?;
            image.write(start, data)?;
            image.sections.insert(section.index(), start);
            end = start + data.len();
        }
        Ok(image)
    }

    fn base(&self) -> usize {
        self.memory.as_ptr() as usize
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        let place = self.memory.get_mut(offset..).and_then(|rest| rest.get_mut(..bytes.len()));
        place.map(|place| place.copy_from_slice(bytes)).ok_or_else(|| fault("a relocation is out of bounds"))
    }

    fn fill_stub(&mut self, symbol: SymbolIndex, address: usize) -> Result<(), Error> {
        self.write(self.stubs[&symbol], [JUMP, address.to_le_bytes()].as_flattened())
    }

    fn address(&self, index: SymbolIndex) -> Result<usize, Error> {
        let symbol = self.file.symbol_by_index(index).map_err(fault)?;
        let start = self.stubs.get(&index).or_else(|| self.sections.get(&symbol.section_index()?));
        let start = start.ok_or_else(|| fault("a symbol is in no loaded section"))?;
        Ok((self.base() + start).wrapping_add(symbol.address() as usize))
    }

    /// The address, size and name of each. The copies of a function share its name.
    fn functions(&self) -> impl Iterator<Item = (usize, u64, &str)> {
        self.file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(|symbol| {
            Some((self.address(symbol.index()).ok()?, symbol.size(), symbol.name().ok()?.split('.').next()?))
        })
    }

    /// A copy of `object` whose sections state where they were loaded.
    fn with_addresses(&self, object: &[u8]) -> Result<Vec<u8>, Error> {
        let mut copy = object.to_vec();
        for (&index, offset) in &self.sections {
            let header = self.file.elf_section_table().section(index).map_err(fault)?;
            let field = (&raw const header.sh_addr).addr() - object.as_ptr().addr();
            copy[field..][..8].copy_from_slice(&(self.base() + offset).to_le_bytes());
        }
        Ok(copy)
    }

    fn relocate(&mut self) -> Result<(), Error> {
        for section in self.file.sections() {
            let Some(&start) = self.sections.get(&section.index()) else { continue };
            for (offset, relocation) in section.relocations() {
                let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                    (relocation.target(), relocation.flags())
                else {
                    return Err(fault("a relocation has no symbol"));
                };
                let place = start.saturating_add(offset as usize);
                let target = (self.address(symbol)? as i64).wrapping_add(relocation.addend());
                let distance = target.wrapping_sub(self.base().wrapping_add(place) as i64);
                let near = |distance: i64| i32::try_from(distance).map(i32::to_le_bytes).map_err(fault);
                match r_type {
                    elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 => self.write(place, &near(distance)?)?,
                    elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX
                        if self.stubs.contains_key(&symbol) =>
                    {
                        self.write(place, &near(distance.wrapping_add(JUMP.len() as i64))?)?;
                    }
                    elf::R_X86_64_PC64 => self.write(place, &distance.to_le_bytes())?,
                    elf::R_X86_64_64 => self.write(place, &target.to_le_bytes())?,
                    other => return Err(fault(format!("relocation {other:?} is unknown"))),
                }
            }
        }
        Ok(())
    }
}
