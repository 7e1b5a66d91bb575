//! Masks keep their lanes through logic, loops and changes of width.

use ferrocl_ir::{BinaryOp, IntPredicate, Type};
use ferrocl_llvm::{Effort, Options};

use crate::{Code, isas, module, options};

#[test]
fn a_divergent_loop_counts_each_lane_apart() {
    let starts: [u64; 16] = std::array::from_fn(|lane| lane as u64 * 13 + 1);
    let limit = 9;
    let steps = |mut x: u64| {
        let mut count = 0;
        while x > 1 && count < limit {
            (x, count) = (if x % 2 == 1 { x - 1 } else { x / 2 }, count + 1);
        }
        count
    };
    for (element, lanes) in
        [Type::I8, Type::I32, Type::I64].into_iter().flat_map(|ty| [3, 8, 16].map(|n| (ty, n)))
    {
        let module = module(|b, [out, input, _]| {
            let start = b.load(Type::I64.with_lanes(lanes), input, 8);
            let (start, zero) = (b.resize(start, element, false), b.int(Type::I32.with_lanes(lanes), 0));
            let is_wanted = b.icmp_imm(IntPredicate::Ugt, start, 1);
            let (x, count, active) = (b.variable(start), b.variable(zero), b.variable(is_wanted));
            b.repeat(|b| {
                let (old, taken, mask) = (b.get(x), b.get(count), b.get(active));
                let low = b.binary_imm(BinaryOp::And, old, 1);
                let (is_odd, none) = (b.icmp_imm(IntPredicate::Ne, low, 0), b.int(b.ty(mask), 0));
                let (lower, half) = (b.sub(old, low), b.binary_imm(BinaryOp::LShr, old, 1));
                let (new, step) = (b.select(is_odd, lower, half), b.resize(mask, Type::I32, true));
                let (new, taken) = (b.select(mask, new, old), b.sub(taken, step));
                let is_large = b.icmp_imm(IntPredicate::Ugt, new, 1);
                let is_over = b.icmp_imm(IntPredicate::Sge, taken, limit.into());
                let (goes_on, has_time) = (b.select(mask, is_large, none), b.not(is_over));
                let mask = b.and(goes_on, has_time);
                [(x, new), (count, taken), (active, mask)]
                    .into_iter()
                    .for_each(|(to, value)| b.set(to, value));
                b.any(mask)
            });
            let result = b.get(count);
            b.store(out, result, 4);
        });
        for (isa, effort) in isas().flat_map(|isa| [(isa, Effort::Quick), (isa, Effort::Thorough)]) {
            let mut counts = [0u32; 16];
            Code::new(&module, &Options { effort, ..options(isa) }).run(&mut counts, &starts, &());
            assert_eq!(
                counts[..lanes.into()],
                starts.map(steps)[..lanes.into()],
                "{element}x{lanes} on {isa:?}"
            );
        }
    }
}
