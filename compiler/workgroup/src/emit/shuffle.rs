//! Moves between records in memory order and one vector for each field.

use ferrocl_ir::{BinaryOp, Builder, Type, Value};

use crate::lower::reinterpret;

pub const ANY: u32 = u32::MAX;

/// A vector whose lane `i` is lane `sources[i] % lanes` of vector `sources[i] / lanes`.
fn collect(b: &mut Builder, vectors: &[Value], sources: &[usize]) -> Value {
    let lanes = sources.len();
    let mut used: Vec<usize> = sources.iter().map(|source| source / lanes).collect();
    used.sort_unstable();
    used.dedup();
    let mut result = vectors[used[0]];
    for step in usize::from(used.len() > 1)..used.len() {
        let pick = |(lane, &source): (usize, &usize)| match source / lanes {
            from if from == used[step] => (lanes + source % lanes) as u32,
            from if from > used[step] => ANY,
            _ if step == 1 => (source % lanes) as u32,
            _ => lane as u32,
        };
        result = b.shuffle(result, vectors[used[step]], sources.iter().enumerate().map(pick));
    }
    result
}

/// From `n` vectors that hold records of `n` fields, one vector for each field.
pub fn deinterleave(b: &mut Builder, vectors: &[Value]) -> Vec<Value> {
    let (pitch, lanes) = (vectors.len(), usize::from(b.ty(vectors[0]).lanes));
    if pitch == 1 {
        return vectors.to_vec();
    }
    if pitch % 2 == 1 {
        let field =
            |field| collect(b, vectors, &(0..lanes).map(|lane| lane * pitch + field).collect::<Vec<_>>());
        return (0..pitch).map(field).collect();
    }
    let halves = [0, 1].map(|odd| {
        let half: Vec<Value> = vectors
            .chunks(2)
            .map(|pair| b.shuffle(pair[0], pair[1], (0..lanes as u32).map(|lane| 2 * lane + odd)))
            .collect();
        deinterleave(b, &half)
    });
    (0..pitch).map(|field| halves[field % 2][field / 2]).collect()
}

/// The inverse of `deinterleave`.
pub fn interleave(b: &mut Builder, fields: &[Value]) -> Vec<Value> {
    let (pitch, lanes) = (fields.len(), usize::from(b.ty(fields[0]).lanes));
    if pitch == 1 {
        return fields.to_vec();
    }
    if pitch % 2 == 1 {
        let source = |at: usize| at % pitch * lanes + at / pitch;
        let vector =
            |index| collect(b, fields, &(index * lanes..(index + 1) * lanes).map(source).collect::<Vec<_>>());
        return (0..pitch).map(vector).collect();
    }
    let halves =
        [0, 1].map(|odd| interleave(b, &fields.iter().copied().skip(odd).step_by(2).collect::<Vec<_>>()));
    let source = |at: usize| (at % 2 * lanes + at / 2) as u32;
    let vector = |index: usize| {
        let start = index % 2 * lanes;
        b.shuffle(halves[0][index / 2], halves[1][index / 2], (start..start + lanes).map(source))
    };
    (0..pitch).map(vector).collect()
}

pub fn reverse(b: &mut Builder, vector: Value) -> Value {
    if b.constant(vector).is_some() {
        vector
    } else {
        b.shuffle(vector, vector, (0..b.ty(vector).lanes.into()).rev())
    }
}

/// Joins a power of two of vectors of one type.
pub fn concatenate(b: &mut Builder, parts: &[Value]) -> Value {
    let [only] = parts else {
        let (low, high) = parts.split_at(parts.len() / 2);
        let (low, high) = (concatenate(b, low), concatenate(b, high));
        return b.shuffle(low, high, 0..2 * u32::from(b.ty(low).lanes));
    };
    *only
}

/// `count` lanes from `start` on; those past the end hold anything.
pub fn slice(b: &mut Builder, vector: Value, start: usize, count: usize) -> Value {
    let lanes = usize::from(b.ty(vector).lanes);
    b.shuffle(vector, vector, (start..start + count).map(|lane| if lane < lanes { lane as u32 } else { ANY }))
}

/// Field number `field` of records that are each one integer.
pub fn unpack(b: &mut Builder, records: Value, field: usize, element: Type) -> Value {
    let shifted = b.binary_imm(BinaryOp::LShr, records, field as i64 * i64::from(element.bits()));
    let bits = b.resize(shifted, element.as_int(), false);
    reinterpret(b, bits, b.ty(bits).with_element(element))
}

/// The inverse of `unpack`. Missing fields are zero.
pub fn pack(b: &mut Builder, fields: &[Option<Value>], records: Type) -> Value {
    let zero = b.int(records, 0);
    (0..).zip(fields).filter_map(|(index, field)| Some((index, (*field)?))).fold(
        zero,
        |packed, (index, field)| {
            let ty = b.ty(field);
            let bits = reinterpret(b, field, ty.as_int());
            let bits = b.resize(bits, records, false);
            let placed = b.binary_imm(BinaryOp::Shl, bits, index * i64::from(ty.bits()));
            b.or(packed, placed)
        },
    )
}
