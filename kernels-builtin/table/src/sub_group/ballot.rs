//! Ballots. A sub-group has at most 64 work-items, so the `uint4` is one `i64` and two zeros.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, Query, Type, UnaryOp, Value};

use super::{active, mask_bits, size};
use crate::arithmetic::{is_nonzero, shift_right};
use crate::definition::{Definition, Site, signature};
use crate::integer::join_halves;

const UINT: Number = Number::UINT;
const BALLOT: Number = UINT.with_lanes(4);
/// The cross-lane part of `sub_group_ballot`.
const BALLOT_BITS: &str = "__sub_group_ballot_bits";

/// Gives the bits of some work-items, chosen relative to the caller.
type Lanes = fn(&mut Builder, &Site) -> Value;

pub fn define(name: &str) -> Option<Definition> {
    Some(match name {
        BALLOT_BITS => Definition::cross_lane([ballot_bits()], |b, site| {
            let (holds, active) = (is_nonzero(b, site.args[0]), active(b, site));
            let nobody = b.int(b.ty(holds), 0);
            let votes = b.select(active, holds, nobody);
            let bits = mask_bits(b, votes);
            b.splat(bits, size(site))
        }),
        "sub_group_ballot" => Definition::new([signature!(Number::INT => BALLOT)], |b, site| {
            let bits = crate::call(b, BALLOT_BITS, &ballot_bits(), site.mode, site.args);
            to_ballot(b, bits)
        }),
        "sub_group_inverse_ballot" => Definition::new([signature!(BALLOT => Number::INT)], |b, site| {
            let lane = b.query(Query::SubGroupLane);
            bit_at(b, site, lane)
        }),
        "sub_group_ballot_bit_extract" => {
            Definition::new([signature!(BALLOT, UINT => Number::INT)], |b, site| {
                let lane = b.resize(site.args[1], Type::I64, false);
                bit_at(b, site, lane)
            })
        }
        "sub_group_ballot_bit_count" => measure(everyone, count),
        "sub_group_ballot_inclusive_scan" => measure(up_to, count),
        "sub_group_ballot_exclusive_scan" => measure(below, count),
        "sub_group_ballot_find_lsb" => measure(everyone, |b, bits| b.unary(UnaryOp::Ctz, bits)),
        "sub_group_ballot_find_msb" => measure(everyone, |b, bits| {
            let leading = b.unary(UnaryOp::Clz, bits);
            b.binary_imm(BinaryOp::Xor, leading, i64::from(b.ty(bits).bits()) - 1)
        }),
        "get_sub_group_eq_mask" => mask(|b, _| from_own_lane(b, 1)),
        "get_sub_group_ge_mask" => mask(|b, _| from_own_lane(b, -1)),
        "get_sub_group_gt_mask" => mask(|b, _| from_own_lane(b, -2)),
        "get_sub_group_le_mask" => mask(up_to),
        "get_sub_group_lt_mask" => mask(below),
        _ => return None,
    })
}

fn ballot_bits() -> Signature {
    signature!(Number::INT => Number::ULONG)
}

fn to_ballot(b: &mut Builder, bits: Value) -> Value {
    let [low, high] = [bits, shift_right(b, bits, 32, false)].map(|half| b.resize(half, Type::I32, false));
    let zero = b.int(Type::I32, 0);
    b.vector(&[low, high, zero, zero])
}

fn from_ballot(b: &mut Builder, ballot: Value) -> Value {
    let [low, high] = [0, 1].map(|lane| b.extract(ballot, lane));
    join_halves(b, high, low)
}

fn everyone(b: &mut Builder, site: &Site) -> Value {
    b.bits(Type::I64, u64::MAX >> (64 - size(site)))
}

/// `pattern`, moved up to the caller's bit.
fn from_own_lane(b: &mut Builder, pattern: i64) -> Value {
    let (pattern, lane) = (b.int(Type::I64, pattern), b.query(Query::SubGroupLane));
    b.shl(pattern, lane)
}

fn up_to(b: &mut Builder, _: &Site) -> Value {
    let above = from_own_lane(b, -2);
    b.not(above)
}

fn below(b: &mut Builder, _: &Site) -> Value {
    let rest = from_own_lane(b, -1);
    b.not(rest)
}

fn mask(lanes: Lanes) -> Definition {
    Definition::new([signature!(=> BALLOT)], move |b, site| {
        let (chosen, everyone) = (lanes(b, site), everyone(b, site));
        let bits = b.and(chosen, everyone);
        to_ballot(b, bits)
    })
}

/// Applies `emit` to a ballot's bits for these lanes, as the narrowest word that holds them.
fn measure(lanes: Lanes, emit: fn(&mut Builder, Value) -> Value) -> Definition {
    Definition::new([signature!(BALLOT => UINT)], move |b, site| {
        let (bits, chosen) = (from_ballot(b, site.args[0]), lanes(b, site));
        let bits = b.and(bits, chosen);
        let word = b.resize(bits, Type::int(size(site).max(32)), false);
        let answer = emit(b, word);
        b.resize(answer, Type::I32, false)
    })
}

fn count(b: &mut Builder, bits: Value) -> Value {
    b.unary(UnaryOp::Popcount, bits)
}

fn bit_at(b: &mut Builder, site: &Site, lane: Value) -> Value {
    let (bits, lane) = (from_ballot(b, site.args[0]), b.binary_imm(BinaryOp::And, lane, 63));
    let shifted = b.lshr(bits, lane);
    let word = b.resize(shifted, Type::I32, false);
    b.binary_imm(BinaryOp::And, word, 1)
}
