//! Built-ins of every family expand to well-formed code. What the code computes is tested through the loader.

use ferrocl_abi::isa::Isa;
use ferrocl_abi::limits::SUB_GROUP_SIZES;
use ferrocl_ir::builtin::{Environment, Signature, Stage};
use ferrocl_ir::source::Number;
use ferrocl_ir::{Builder, Function, Linkage, MathMode, Module, Op, Terminator, Type};
use ferrocl_llvm::{Effort, LoadedObject, Options};

use crate::definition::{scalars, signature};

const NAMES: &str = "get_global_id get_global_linear_id get_sub_group_size get_num_sub_groups barrier mem_fence \
    sub_group_barrier atomic_work_item_fence abs abs_diff add_sat sub_sat hadd rhadd clz rotate mul_hi mad_hi \
    mad_sat mul24 mad24 upsample bitfield_insert bitfield_extract_signed bitfield_extract_unsigned bit_reverse \
    dot dot_acc_sat dot_4x8packed_us_int dot_acc_sat_4x8packed_uu_uint min max clamp degrees sign mix step \
    smoothstep cross length distance normalize fast_length fast_normalize isequal isnormal signbit any all \
    bitselect select shuffle shuffle2 vload3 vload_half vloada_half3 vstore16 vstore_half4_rtz vstorea_half3_rtn \
    atom_inc atomic_xchg atomic_cmpxchg atomic_min atomic_init atomic_load atomic_store_explicit atomic_exchange \
    atomic_compare_exchange_weak_explicit atomic_fetch_sub atomic_fetch_max_explicit atomic_flag_test_and_set \
    atomic_flag_clear async_work_group_copy async_work_group_strided_copy async_work_group_copy_2D2D \
    async_work_group_copy_3D3D wait_group_events prefetch to_local get_fence clock_read_hilo_device printf \
    work_group_all work_group_broadcast work_group_reduce_min work_group_scan_inclusive_add \
    work_group_scan_exclusive_mul work_group_reduce_add read_pipe write_pipe reserve_read_pipe commit_write_pipe get_pipe_num_packets \
    work_group_reserve_write_pipe work_group_commit_read_pipe sub_group_reserve_read_pipe enqueue_kernel \
    enqueue_marker is_valid_event release_event ndrange_1D ndrange_3D get_kernel_sub_group_count_for_ndrange";

const SUB_GROUP_NAMES: &str = "sub_group_any sub_group_elect sub_group_non_uniform_all_equal sub_group_reduce_max \
    sub_group_scan_exclusive_add sub_group_non_uniform_scan_inclusive_logical_xor sub_group_clustered_reduce_mul \
    sub_group_clustered_reduce_logical_and sub_group_broadcast_first sub_group_shuffle_xor \
    sub_group_clustered_rotate intel_sub_group_shuffle_up sub_group_ballot __sub_group_ballot_bits \
    sub_group_inverse_ballot sub_group_ballot_inclusive_scan sub_group_ballot_find_msb get_sub_group_gt_mask \
    intel_sub_group_block_read intel_sub_group_block_write4";

fn check(name: &str, signature: &Signature, isa: Isa, sub_group_size: u32) -> Module {
    let mut scratch = Function::new("", &[], Type::VOID);
    let marker = crate::call(&mut Builder::new(&mut scratch), name, signature, MathMode::default(), &[]);
    let Op::Builtin(call) = &scratch[marker].op else { panic!("`{name}` is not a call") };
    let is_cross_lane = call.stage == Stage::CrossLane;
    let widen = |ty: Type| if is_cross_lane { ty.with_lanes(sub_group_size as u16) } else { ty };
    let params: Vec<Type> = signature.params.iter().map(|ty| widen(ty.machine())).collect();
    let mut function = Function::new(name, &params, widen(signature.returns.machine()));
    let (args, mut module) = (function.params.clone(), Module::default());
    let active = is_cross_lane.then(|| function.add_param(widen(Type::BOOL)));
    let mut environment =
        Environment { isa, sub_group_size, globals: &mut module.globals, active, image: None };
    let mut b = Builder::new(&mut function);
    let result = crate::expand(&mut b, call, &args, &mut environment);
    b.terminate(Terminator::Return((b.returns != Type::VOID).then_some(result)));
    for value in function.insts() {
        if let Op::Host(host) = function[value].op {
            assert_eq!(crate::host_function(host.symbol), Some(host));
        }
    }
    function.linkage = Linkage::Export;
    module.functions.push(function);
    assert_eq!(module.verify(), Ok(()), "{signature:?} on {isa:?} with sub-groups of {sub_group_size}");
    module
}

fn check_overloads(name: &str, isa: Isa, sub_group_size: u32) {
    let signatures = crate::overloads(name).unwrap_or_else(|| panic!("`{name}` is missing"));
    signatures.iter().for_each(|signature| drop(check(name, signature, isa, sub_group_size)));
}

#[test]
fn every_overload_is_well_formed() {
    NAMES.split_whitespace().for_each(|name| check_overloads(name, Isa::Avx2, 16));
}

#[test]
fn every_conversion_is_well_formed() {
    for to in scalars() {
        let saturations: &[&str] = if to.machine().is_float() { &[""] } else { &["", "_sat"] };
        for (saturation, rounding) in
            saturations.iter().flat_map(|s| ["", "_rte", "_rtz", "_rtp", "_rtn"].map(|r| (s, r)))
        {
            for width in ["", "3"] {
                check_overloads(&format!("convert_{to}{width}{saturation}{rounding}"), Isa::Avx2, 16);
            }
        }
    }
}

#[test]
fn sub_group_functions_are_well_formed_at_every_size() {
    for isa in [Isa::Sse, Isa::Avx2, Isa::Avx512] {
        for size in SUB_GROUP_SIZES {
            SUB_GROUP_NAMES.split_whitespace().for_each(|name| check_overloads(name, isa, size));
        }
    }
}

/// A misspelt instruction would be an unresolved symbol. This needs no processor that has it.
#[test]
fn shuffles_compile_for_every_instruction_set() {
    const NAME: &str = "sub_group_shuffle";
    for isa in [Isa::Sse, Isa::Avx2, Isa::Avx512] {
        for (ty, size) in
            [Number::FLOAT, Number::LONG].into_iter().flat_map(|ty| [4, 8, 32].map(|size| (ty, size)))
        {
            let module = check(NAME, &signature!(ty, Number::UINT => ty), isa, size);
            let options =
                Options { isa, effort: Effort::Quick, locations: false, one_by_one: false, dump: None };
            let object = ferrocl_llvm::compile(&module, &options).unwrap();
            assert!(LoadedObject::load(&object, &|_| None).unwrap().address(NAME).is_ok(), "{ty} {isa:?}");
        }
    }
}

#[test]
fn near_misses_are_left_to_the_program() {
    for name in
        ["convert_float_sat", "vload5", "vstore4_rtz", "atomic_mul", "sub_group_clustered_any", "my_pipe"]
    {
        assert!(crate::overloads(name).is_none(), "{name}");
    }
}
