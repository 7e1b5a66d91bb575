//! Records that follow each other in memory: wide accesses and shuffles.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, BinaryOp, CastOp, IntPredicate, Op, Type, UnaryOp, Value};

use super::Emitter;
use super::gather::Places;
use super::memory::Transfer;
use super::shuffle::{ANY, deinterleave, interleave, pack, reverse, slice, unpack};
use crate::analysis::table::WORD;
use crate::setup::SCRAP_BYTES;

const CACHE_LINE: u32 = 64;
const PAGE: i64 = 4096;

/// A stretch of memory, and for each element of it the lane that accesses it.
struct Stretch {
    pointer: Value,
    element: Type,
    owners: Vec<Option<u32>>,
}

impl Emitter<'_, '_> {
    /// Lane `i`'s record is `i * pitch` fields past `start`. A load gives a vector for each field.
    pub(super) fn in_a_row(&mut self, transfer: &Transfer, start: Value, pitch: i64) -> Vec<Value> {
        if self.version.setup.isa == Isa::Avx512 {
            return self.strided(transfer, start, pitch);
        }
        // Without AVX-512, masked stores and shuffles across a whole vector are slow.
        let (size, is_store) = (i64::from(transfer.element.bytes()), transfer.stored.is_some());
        let has_gaps =
            is_store && transfer.used.iter().filter(|&&used| used).count() < pitch.unsigned_abs() as usize;
        let goes_by_record = has_gaps || (size >= 4 && pitch.abs() >= 4 && !transfer.access.streaming);
        let by_record = |e: &mut Self, transfer: &Transfer| {
            let places = Places::strided(&mut e.b, start, pitch * size, e.tile.width);
            e.at_places(transfer, places)
        };
        let all = self.full_mask()[0];
        let whole = |e: &mut Self| {
            let transfer = &Transfer { mask: all, ..transfer.clone() };
            if goes_by_record { by_record(e, transfer) } else { e.strided(transfer, start, pitch) }
        };
        let reach = (pitch.abs() * size * i64::from(self.tile.width)) as u64;
        if transfer.is_unshared
            && pitch > 0
            && reach <= SCRAP_BYTES / 4
            && (has_gaps || !self.is_full(transfer.mask))
        {
            return self.blended(transfer, start, pitch);
        }
        if self.is_full(transfer.mask) {
            return whole(self);
        }
        let may_overread = !is_store && pitch > 0 && self.version.setup.thorough && !transfer.access.volatile;
        if !is_store && pitch.abs() == 1 && !(may_overread && size < 4) {
            return self.strided(transfer, start, pitch);
        }
        let partial = |e: &mut Self| match size < 4 || goes_by_record {
            true => by_record(e, transfer),
            false => e.strided(transfer, start, pitch),
        };
        let is_whole = if may_overread {
            self.is_readable(transfer.mask, start, reach)
        } else {
            self.b.all(transfer.mask)
        };
        self.choose(is_whole, whole, |e| {
            let is_needed = if is_store { e.b.any(transfer.mask) } else { e.b.int(Type::BOOL, 1) };
            e.choose(is_needed, partial, |_| Vec::new())
        })
    }

    /// Whether all lanes may read: they are all active, or lie in one page with a lane that is.
    fn is_readable(&mut self, mask: Value, start: Value, reach: u64) -> Value {
        let b = &mut self.b;
        let address = b.cast(CastOp::PtrToInt, start, Type::I64);
        let in_page = b.binary_imm(BinaryOp::And, address, PAGE - 1);
        let fits = b.icmp_imm(IntPredicate::Sle, in_page, PAGE - reach as i64);
        let (any, all) = (b.any(mask), b.all(mask));
        let fits = b.unary(UnaryOp::Freeze, fits);
        b.select(fits, any, all)
    }

    /// Reads and rewrites whole stretches of the arena, which has scrap at both ends for those that stick out.
    fn blended(&mut self, transfer: &Transfer, start: Value, pitch: i64) -> Vec<Value> {
        let may_be_empty = !transfer.stays_in_arena && !self.is_full(transfer.mask);
        let is_needed = if may_be_empty { self.b.any(transfer.mask) } else { self.b.int(Type::BOOL, 1) };
        let start = self.b.select(is_needed, start, self.context.arena);
        let used = vec![true; pitch as usize];
        let whole = Transfer { mask: self.full_mask()[0], used, stored: None, ..*transfer };
        // LLVM would turn a plain load, select and store back into the masked store.
        let access = Access { volatile: whole.access.volatile || transfer.stored.is_some(), ..whole.access };
        let mut fields = self.strided(&Transfer { access, ..whole.clone() }, start, pitch);
        let Some(stored) = &transfer.stored else { return fields[..transfer.used.len()].to_vec() };
        for (old, new) in fields.iter_mut().zip(stored) {
            *old = new.map_or(*old, |new| self.b.select(transfer.mask, new, *old));
        }
        self.strided(
            &Transfer { stored: Some(fields.into_iter().map(Some).collect()), ..whole },
            start,
            pitch,
        )
    }

    fn strided(&mut self, transfer: &Transfer, start: Value, pitch: i64) -> Vec<Value> {
        if pitch > 0 {
            let is_packed = transfer.element.bytes() < 4
                && (2..=8 / i64::from(transfer.element.bytes())).contains(&pitch);
            let mut loaded = if is_packed {
                self.packed_records(transfer, start, pitch as usize)
            } else if let Some(loaded) = self.by_words(transfer, start, pitch as usize) {
                loaded
            } else {
                self.spread_records(transfer, start, pitch as usize)
            };
            loaded.truncate(transfer.used.len());
            return loaded;
        }
        let b = &mut self.b;
        let lowest = b.ptr_offset(
            start,
            pitch * i64::from(transfer.element.bytes()) * (i64::from(self.tile.width) - 1),
        );
        let mask = reverse(b, transfer.mask);
        let reversed = |fields: &Vec<Option<Value>>| {
            fields.iter().map(|field| field.map(|lanes| reverse(b, lanes))).collect()
        };
        let stored = transfer.stored.as_ref().map(reversed);
        let loaded = self.strided(
            &Transfer { mask, stored, used: transfer.used.clone(), ..*transfer },
            lowest,
            -pitch,
        );
        loaded.into_iter().map(|lanes| reverse(&mut self.b, lanes)).collect()
    }

    /// Who accesses each of the elements in `range`. Loads may read the gaps inside a record.
    fn owners(&self, transfer: &Transfer, pitch: usize, range: std::ops::Range<usize>) -> Vec<Option<u32>> {
        let (width, fields) = (usize::from(self.tile.width), transfer.used.len());
        let is_load = transfer.stored.is_none();
        let reads_all = is_load && self.is_full(transfer.mask);
        let owner = |at: usize| {
            let (lane, field) = (at / pitch, at % pitch);
            let is_accessed =
                if field < fields { is_load || transfer.used[field] } else { reads_all && lane + 1 < width };
            (lane < width && is_accessed).then_some(lane as u32)
        };
        range.map(owner).collect()
    }

    fn spread_records(&mut self, transfer: &Transfer, start: Value, pitch: usize) -> Vec<Value> {
        let (width, element) = (usize::from(self.tile.width), transfer.element);
        let stretch = |index: usize| Stretch {
            pointer: self.b.ptr_offset(start, (index * width) as i64 * i64::from(element.bytes())),
            element,
            owners: self.owners(transfer, pitch, index * width..(index + 1) * width),
        };
        let stretches: Vec<Stretch> = (0..pitch).map(stretch).collect();
        let Some(stored) = &transfer.stored else {
            let vectors: Vec<Value> =
                stretches.iter().map(|stretch| self.load_stretch(transfer, stretch)).collect();
            return deinterleave(&mut self.b, &vectors);
        };
        let gap = self.b.undef(self.wide(element));
        let fields: Vec<Value> =
            (0..pitch).map(|field| stored.get(field).copied().flatten().unwrap_or(gap)).collect();
        let vectors = interleave(&mut self.b, &fields);
        self.store_stretches(transfer, &stretches, &vectors);
        Vec::new()
    }

    /// Long records of narrow fields, moved as words: shuffles of bytes are slow to compile and to run.
    fn by_words(&mut self, transfer: &Transfer, start: Value, pitch: usize) -> Option<Vec<Value>> {
        let (per_word, words) = ((WORD / transfer.element.bytes()) as usize, self.wide(Type::I32));
        let fills_words = per_word > 1
            && pitch.is_multiple_of(per_word)
            && transfer.used.len().is_multiple_of(per_word)
            && (transfer.stored.is_none() || transfer.used.iter().all(|&used| used));
        if !fills_words {
            return None;
        }
        let used = transfer.used.chunks(per_word).map(|word| word.contains(&true)).collect();
        let stored = transfer
            .stored
            .as_ref()
            .map(|fields| fields.chunks(per_word).map(|word| Some(pack(&mut self.b, word, words))).collect());
        let whole = Transfer { element: Type::I32, used, stored, ..*transfer };
        let loaded = self.spread_records(&whole, start, pitch / per_word);
        let fields = loaded.into_iter().flat_map(|word| (0..per_word).map(move |field| (word, field)));
        Some(fields.map(|(word, field)| unpack(&mut self.b, word, field, transfer.element)).collect())
    }

    /// Records so small that each is handled as one integer.
    fn packed_records(&mut self, transfer: &Transfer, start: Value, pitch: usize) -> Vec<Value> {
        let (width, element, padded) =
            (usize::from(self.tile.width), transfer.element, pitch.next_power_of_two());
        let record = Type::int(element.bits() * padded as u16);
        let (records, elements) = (self.wide(record), element.with_lanes((width * padded) as u16));
        let mut stretch =
            Stretch { pointer: start, element, owners: self.owners(transfer, pitch, 0..width * padded) };
        if stretch.owners.iter().all(Option::is_some) {
            stretch =
                Stretch { pointer: start, element: record, owners: (0..width as u32).map(Some).collect() };
        }
        if let Some(stored) = &transfer.stored {
            let packed = pack(&mut self.b, stored, records);
            let mut vector = self.b.bitcast(packed, stretch.element.with_lanes(stretch.owners.len() as u16));
            if padded > pitch {
                let source = |at: usize| {
                    if at < width * pitch { (at / pitch * padded + at % pitch) as u32 } else { ANY }
                };
                vector = self.b.shuffle(vector, vector, (0..width * padded).map(source));
            }
            self.store_stretches(transfer, &[stretch], &[vector]);
            return Vec::new();
        }
        let mut vector = self.load_stretch(transfer, &stretch);
        if padded > pitch {
            let source = |at: usize| {
                if at % padded < pitch { (at / padded * pitch + at % padded) as u32 } else { ANY }
            };
            vector = self.b.shuffle(vector, vector, (0..elements.lanes.into()).map(source));
        }
        let packed = self.b.bitcast(vector, records);
        (0..pitch).map(|field| unpack(&mut self.b, packed, field, element)).collect()
    }

    /// How many elements a plain access can take in the place of a masked one.
    fn plain_count(&self, transfer: &Transfer, stretch: &Stretch) -> Option<usize> {
        let count = stretch.owners.iter().take_while(|owner| owner.is_some()).count();
        let is_prefix = self.is_full(transfer.mask) && stretch.owners[count..].iter().all(Option::is_none);
        let masks_are_cheap = self.version.setup.isa == Isa::Avx512;
        (is_prefix && (count == stretch.owners.len() || !masks_are_cheap) && count > 1).then_some(count)
    }

    fn stretch_mask(&mut self, transfer: &Transfer, stretch: &Stretch) -> Value {
        if self.is_full(transfer.mask) {
            return self.b.int_vector(Type::BOOL, stretch.owners.iter().map(|owner| owner.is_some().into()));
        }
        let (off, width) = (self.b.int(self.wide(Type::BOOL), 0), self.tile.width.into());
        self.b.shuffle(transfer.mask, off, stretch.owners.iter().map(|owner| owner.unwrap_or(width)))
    }

    fn load_stretch(&mut self, transfer: &Transfer, stretch: &Stretch) -> Value {
        let (access, lanes) = (Access { streaming: false, ..transfer.access }, stretch.owners.len());
        if let Some(count) = self.plain_count(transfer, stretch) {
            let loaded =
                self.b.emit(Op::Load(access), stretch.element.with_lanes(count as u16), &[stretch.pointer]);
            return slice(&mut self.b, loaded, 0, lanes);
        }
        let mask = self.stretch_mask(transfer, stretch);
        self.b.emit(
            Op::MaskedLoad(access),
            stretch.element.with_lanes(lanes as u16),
            &[stretch.pointer, mask],
        )
    }

    fn store_stretches(&mut self, transfer: &Transfer, stretches: &[Stretch], vectors: &[Value]) {
        let store_all = |e: &mut Self, access: Access| {
            for (stretch, &vector) in stretches.iter().zip(vectors) {
                if let Some(count) = e.plain_count(transfer, stretch) {
                    let vector = slice(&mut e.b, vector, 0, count);
                    e.b.emit(Op::Store(access), Type::VOID, &[stretch.pointer, vector]);
                } else {
                    let mask = e.stretch_mask(transfer, stretch);
                    e.b.emit(Op::MaskedStore(access), Type::VOID, &[stretch.pointer, vector, mask]);
                }
            }
            Vec::new()
        };
        let cached = Access { streaming: false, ..transfer.access };
        let bytes = self.b.ty(vectors[0]).bytes();
        let is_whole = |stretch: &Stretch| self.plain_count(transfer, stretch) == Some(stretch.owners.len());
        // Streaming pays only for whole cache lines, which the tile's other vectors help to fill.
        let fills_lines = bytes * stretches.len() as u32 * u32::from(self.tile.columns) >= CACHE_LINE;
        if !(transfer.access.streaming && bytes >= 16 && fills_lines && stretches.iter().all(is_whole)) {
            store_all(self, cached);
            return;
        }
        self.output.has_streamed = true;
        let align = bytes.min(CACHE_LINE);
        let address = self.b.cast(CastOp::PtrToInt, stretches[0].pointer, Type::I64);
        let past = self.b.binary_imm(BinaryOp::And, address, i64::from(align) - 1);
        let is_aligned = self.b.icmp_imm(IntPredicate::Eq, past, 0);
        self.choose(
            is_aligned,
            |e| store_all(e, Access { align, ..transfer.access }),
            |e| store_all(e, cached),
        );
    }
}
