//! One access for each lane's record, and a transposition.

use ferrocl_ir::{Access, Builder, Op, Type, Value};

use super::shuffle::{concatenate, deinterleave, interleave, slice};

/// Shuffles are cheapest within blocks of this many bytes, and memory can fill or take a block for nothing.
const BLOCK_BYTES: u32 = 16;

/// The same run of fields in each lane's record.
pub struct Records<'a> {
    pub pointers: &'a [Value],
    pub element: Type,
    pub access: Access,
    pub fields: usize,
}

impl Records<'_> {
    /// How many fields move together.
    fn piece(&self) -> usize {
        let per_block = (BLOCK_BYTES / self.element.bytes()) as usize;
        if self.is_blockwise() { per_block } else { self.fields.next_power_of_two() }
    }

    fn is_blockwise(&self) -> bool {
        self.element.bytes() >= 4
            && self.pointers.len() * self.element.bytes() as usize >= BLOCK_BYTES as usize
    }

    /// Where each piece starts, and its fields. The last overlaps the one before rather than fall short.
    fn pieces(&self) -> impl Iterator<Item = (usize, usize)> {
        let (fields, count) = (self.fields, self.piece().min(self.fields));
        (0..fields).step_by(count).map(move |start| (start.min(fields - count), count))
    }

    fn at(&self, b: &mut Builder, pointer: Value, field: usize) -> Value {
        b.ptr_offset(pointer, field as i64 * i64::from(self.element.bytes()))
    }

    /// A vector for each field.
    pub fn load(&self, b: &mut Builder) -> Vec<Value> {
        let (piece, mut fields) = (self.piece(), Vec::new());
        for (start, count) in self.pieces() {
            let load = |&pointer: &Value| {
                let pointer = self.at(b, pointer, start);
                let loaded = b.emit(Op::Load(self.access), self.element.with_lanes(count as u16), &[pointer]);
                slice(b, loaded, 0, piece)
            };
            let records: Vec<Value> = self.pointers.iter().map(load).collect();
            let columns = if self.is_blockwise() {
                let row = |row| {
                    concatenate(b, &records.iter().copied().skip(row).step_by(piece).collect::<Vec<_>>())
                };
                let rows: Vec<Value> = (0..piece).map(row).collect();
                transpose_blocks(b, &rows)
            } else {
                let vectors = regroup(b, &records, self.pointers.len());
                deinterleave(b, &vectors)
            };
            fields.truncate(start);
            fields.extend(&columns[..count]);
        }
        fields
    }

    pub fn store(&self, b: &mut Builder, fields: &[Value]) {
        let (piece, width) = (self.piece(), self.pointers.len());
        let mut stores = Vec::new();
        for (start, count) in self.pieces() {
            let mut columns = fields[start..start + count].to_vec();
            columns.resize(piece, b.undef(self.element.with_lanes(width as u16)));
            let records: Vec<Value> = if self.is_blockwise() {
                let rows = transpose_blocks(b, &columns);
                (0..width).map(|lane| slice(b, rows[lane % piece], lane - lane % piece, piece)).collect()
            } else {
                let vectors = interleave(b, &columns);
                regroup(b, &vectors, piece)
            };
            stores.extend(
                records
                    .into_iter()
                    .enumerate()
                    .map(|(lane, record)| (lane, start, slice(b, record, 0, count))),
            );
        }
        // Memory is written in the order of the lanes.
        stores.sort_by_key(|store| store.0);
        for (lane, start, record) in stores {
            let pointer = self.at(b, self.pointers[lane], start);
            b.emit(Op::Store(self.access), Type::VOID, &[pointer, record]);
        }
    }
}

/// Transposes the square that each block of the vectors makes.
fn transpose_blocks(b: &mut Builder, rows: &[Value]) -> Vec<Value> {
    let (side, lanes) = (rows.len() as u32, u32::from(b.ty(rows[0]).lanes));
    // Takes turns between the low or the high halves of two blocks, `run` lanes at a time.
    let mut mix = |x: Value, y: Value, run: u32| {
        [0, side / 2].map(|half| {
            let pick = |lane: u32| {
                let within = lane % side;
                within / run % 2 * lanes + lane - within + half + within / (2 * run) * run + within % run
            };
            b.shuffle(x, y, (0..lanes).map(pick))
        })
    };
    let upper = mix(rows[0], rows[1], 1);
    let &[third, fourth] = &rows[2..] else { return upper.to_vec() };
    let lower = mix(third, fourth, 1);
    [mix(upper[0], lower[0], 2), mix(upper[1], lower[1], 2)].concat()
}

/// The same elements in vectors of `lanes` lanes. Both lengths are powers of two.
fn regroup(b: &mut Builder, vectors: &[Value], lanes: usize) -> Vec<Value> {
    let old = usize::from(b.ty(vectors[0]).lanes);
    if old <= lanes {
        return vectors.chunks(lanes / old).map(|parts| concatenate(b, parts)).collect();
    }
    let pieces = vectors.iter().flat_map(|&vector| (0..old).step_by(lanes).map(move |start| (vector, start)));
    pieces.map(|(vector, start)| slice(b, vector, start, lanes)).collect()
}
