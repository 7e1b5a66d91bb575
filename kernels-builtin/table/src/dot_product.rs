//! Dot products of four bytes.

use ferrocl_ir::builtin::Signature;
use ferrocl_ir::source::Number;
use ferrocl_ir::{BinaryOp, Builder, Type, Value};

use crate::arithmetic::shift_right;
use crate::definition::{Definition, NumberExt, Site, signature};
use crate::integer::add_saturating;

/// Each form's suffix, with the types of its bytes and of its result.
const FORMS: [(&str, [Number; 2], Number); 4] = [
    ("uu_uint", [Number::UCHAR, Number::UCHAR], Number::UINT),
    ("ss_int", [Number::CHAR, Number::CHAR], Number::INT),
    ("us_int", [Number::UCHAR, Number::CHAR], Number::INT),
    ("su_int", [Number::CHAR, Number::UCHAR], Number::INT),
];

/// `dot` itself is with the geometric functions, which share its name.
pub fn define(name: &str) -> Option<Definition> {
    let rest = name.strip_prefix("dot")?;
    let (accumulates, rest) = rest.strip_prefix("_acc_sat").map_or((false, rest), |rest| (true, rest));
    if accumulates && rest.is_empty() {
        return Some(Definition::new(vector_signatures(true), of_vectors));
    }
    let suffix = rest.strip_prefix("_4x8packed_")?;
    let (_, bytes, sum) = FORMS.into_iter().find(|form| form.0 == suffix)?;
    Some(Definition::new([form([Number::UINT; 2], sum, accumulates)], move |b, site| {
        let factors = [0, 1].map(|i| unpack(b, site.args[i], bytes[i].is_signed()));
        sum_products(b, site, factors)
    }))
}

fn form([x, y]: [Number; 2], sum: Number, accumulates: bool) -> Signature {
    if accumulates { signature!(x, y, sum => sum) } else { signature!(x, y => sum) }
}

pub fn vector_signatures(accumulates: bool) -> [Signature; 4] {
    FORMS.map(|(_, bytes, sum)| form(bytes.map(|byte| byte.with_lanes(4)), sum, accumulates))
}

pub fn of_vectors(b: &mut Builder, site: &mut Site) -> Value {
    let factors = [0, 1].map(|i| {
        let word = b.bitcast(site.args[i], Type::I32);
        unpack(b, word, site.number(i).is_signed())
    });
    sum_products(b, site, factors)
}

fn unpack(b: &mut Builder, word: Value, signed: bool) -> [Value; 4] {
    [24, 16, 8, 0].map(|above| {
        let top = b.binary_imm(BinaryOp::Shl, word, above);
        shift_right(b, top, 24, signed)
    })
}

fn sum_products(b: &mut Builder, site: &Site, [x, y]: [[Value; 4]; 2]) -> Value {
    let zero = b.int(Type::I32, 0);
    let sum = x.into_iter().zip(y).fold(zero, |sum, (x, y)| {
        let product = b.mul(x, y);
        b.add(sum, product)
    });
    site.args.get(2).map_or(sum, |&accumulator| add_saturating(b, sum, accumulator, site.number(2)))
}
