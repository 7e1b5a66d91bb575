//! Masked loads and stores, gathers and scatters, on every instruction set.

use ferrocl_abi::isa::Isa;
use ferrocl_ir::{Access, Builder, IntPredicate, Op, Type, Value};

use crate::{Code, isas, module, options};

const PAGE: usize = 4096;
const ELEMENTS: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64, Type::PTR];
const MASKS: [u64; 5] = [0, u64::MAX, 1, 0x5A3C_96E1_0F71_B2D6, 0b111];

/// One page of numbered bytes, followed by one that faults.
struct Guarded(memmap2::MmapMut);

impl Guarded {
    fn new() -> Guarded {
        let mut memory = memmap2::MmapMut::map_anon(2 * PAGE).unwrap();
        memory[..PAGE].iter_mut().zip(0u32..).for_each(|(byte, i)| *byte = (i * 7 + i / 256) as u8);
        // SAFETY: the page is ours, and nothing below reads it.
        assert_eq!(unsafe { libc::mprotect(memory.as_mut_ptr().add(PAGE).cast(), PAGE, libc::PROT_NONE) }, 0);
        Guarded(memory)
    }
}

#[repr(C)]
struct Control {
    mask: [u8; 64],
    offsets: [i64; 64],
}

fn mask(b: &mut Builder, control: Value, lanes: u16) -> Value {
    let bytes = b.load(Type::I8.with_lanes(lanes), control, 1);
    b.icmp_imm(IntPredicate::Ne, bytes, 0)
}

/// Swaps the lanes that are on with those of a buffer. `index` is `None` for neighbouring lanes.
fn check_swap(ty: Type, index: Option<Type>, scale: u8) {
    let (size, lanes) = (ty.element().bytes() as usize, usize::from(ty.lanes));
    let module = module(|b, [base, buffer, control]| {
        let (access, mask, new) = (Access::aligned(1), mask(b, control, ty.lanes), b.load(ty, buffer, 1));
        let old = if let Some(index) = index {
            let at = b.ptr_offset(control, 64);
            let offsets = b.load(Type::I64.with_lanes(ty.lanes), at, 8);
            let offsets = b.resize(offsets, index, true);
            let old = b.emit(Op::Gather { access, scale }, ty, &[base, offsets, mask]);
            b.emit(Op::Scatter { access, scale }, Type::VOID, &[base, offsets, new, mask]);
            old
        } else {
            let old = b.emit(Op::MaskedLoad(access), ty, &[base, mask]);
            b.emit(Op::MaskedStore(access), Type::VOID, &[base, new, mask]);
            old
        };
        b.store(buffer, old, 1);
    });
    // This one must compile even where it cannot run.
    ferrocl_llvm::compile(&module, &options(Isa::Avx512)).unwrap();
    for isa in isas() {
        let code = Code::new(&module, &options(isa));
        for bits in MASKS {
            let is_on = |lane: usize| bits >> lane & 1 != 0;
            let used = (0..lanes).rfind(|&lane| is_on(lane)).map_or(0, |last| last + 1);
            let base = if index.is_some() { PAGE / 2 } else { PAGE - used * size };
            // Some lanes share an address, and those that are off point into the guard.
            let offset = |lane: usize| match index {
                None => (lane * size) as i64,
                Some(_) if is_on(lane) => ((lane * 5 % 13) as i64 - 6) * 8,
                Some(_) => PAGE as i64 / 2,
            };
            let control = Control {
                mask: std::array::from_fn(|lane| is_on(lane).into()),
                offsets: std::array::from_fn(|lane| offset(lane) / i64::from(scale)),
            };
            let mut memory = Guarded::new();
            let mut buffer: Vec<u8> = (0..lanes * size).map(|i| (i * 3 + 1) as u8).collect();
            let (mut stored, mut loaded) = (memory.0[..PAGE].to_vec(), vec![0; lanes * size]);
            for lane in (0..lanes).filter(|&lane| is_on(lane)) {
                let at = base.wrapping_add_signed(offset(lane) as isize);
                loaded[lane * size..][..size].copy_from_slice(&memory.0[at..][..size]);
                stored[at..][..size].copy_from_slice(&buffer[lane * size..][..size]);
            }
            code.run(memory.0.as_mut_ptr().wrapping_add(base), buffer.as_mut_ptr(), &control);
            assert_eq!(buffer, loaded, "load of {ty} by {index:?} on {isa:?} under {bits:#x}");
            assert!(memory.0[..PAGE] == stored, "store of {ty} by {index:?} on {isa:?} under {bits:#x}");
        }
    }
}

#[test]
fn masked_accesses_touch_only_the_lanes_that_are_on() {
    for (element, lanes) in ELEMENTS.into_iter().flat_map(|element| [3, 8, 32].map(|lanes| (element, lanes)))
    {
        check_swap(element.with_lanes(lanes), None, 1);
    }
}

#[test]
fn gathers_and_scatters_go_in_lane_order() {
    for (element, lanes) in
        ELEMENTS.into_iter().flat_map(|element| [2, 4, 8, 32].map(|lanes| (element, lanes)))
    {
        check_swap(element.with_lanes(lanes), Some(Type::I32), 4);
        check_swap(element.with_lanes(lanes), Some(Type::I64), 1);
    }
}
