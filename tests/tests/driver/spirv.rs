//! SPIR-V modules: written by hand for what compilers seldom emit, and compiled from OpenCL C by outside tools.

use std::fs;
use std::process::Command;

use cl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_INVALID_VALUE, CL_INVALID_WORK_GROUP_SIZE};
use ferrocl_tests::driver::succeed;
use ferrocl_tests::{Cl, Range};

/// A kernel `test` whose parameter `%out` points to integers, and in which `%to0` to `%to3` are their addresses.
fn assemble(annotations: &str, declarations: &str, body: &str) -> Vec<u8> {
    let constants: String = (0..8).map(|n| format!("%n{n} = OpConstant %int {n}\n")).collect();
    let places: String = (0..4).map(|n| format!("%to{n} = OpPtrAccessChain %ints %out %n{n}\n")).collect();
    let text = format!(
        "OpCapability Addresses OpCapability Kernel OpCapability Int64 OpCapability Int8
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %test \"test\"
        {annotations}
        %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 0 %float = OpTypeFloat 32
        %ints = OpTypePointer CrossWorkgroup %int %pair = OpTypeStruct %int %int
        %kernel = OpTypeFunction %void %ints
        {constants} {declarations}
        %test = OpFunction %void None %kernel %out = OpFunctionParameter %ints %entry = OpLabel
        {places} {body}
        OpReturn OpFunctionEnd"
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("text"), text).unwrap();
    succeed(Command::new("spirv-as").args(["--target-env", "spv1.4", "text", "-o", "-"]).current_dir(&folder))
        .stdout
}

fn run(module: &[u8]) -> Vec<i32> {
    let cl = Cl::new();
    let (kernel, out) = (cl.try_program_from_il(module, "").unwrap().kernel("test"), cl.zeroed::<i32>(4));
    cl.run(kernel.args(&[&out]), Range::new([1]));
    cl.read(&out)
}

fn swapping_loop() -> Vec<u8> {
    assemble(
        "",
        "%first = OpConstantComposite %pair %n1 %n2 %second = OpConstantComposite %pair %n3 %n4",
        "OpBranch %loop %loop = OpLabel
        %a = OpPhi %pair %first %entry %changed %loop
        %b = OpPhi %pair %second %entry %a %loop
        %i = OpPhi %int %n0 %entry %next %loop
        %changed = OpCompositeInsert %pair %i %b 0
        %next = OpIAdd %int %i %n1 %again = OpULessThan %bool %next %n4
        OpBranchConditional %again %loop %after %after = OpLabel
        %a0 = OpCompositeExtract %int %a 0 %a1 = OpCompositeExtract %int %a 1
        %b0 = OpCompositeExtract %int %b 0 %b1 = OpCompositeExtract %int %b 1
        OpStore %to0 %a0 OpStore %to1 %a1 OpStore %to2 %b0 OpStore %to3 %b1",
    )
}

#[test]
fn phis_of_structs_change_all_at_once() {
    assert_eq!(run(&swapping_loop()), [2, 4, 1, 2]);
}

#[test]
fn either_byte_order_is_read() {
    let swapped: Vec<u8> = swapping_loop().chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(run(&swapped), [2, 4, 1, 2]);
}

#[test]
fn constant_operations_size_arrays_and_make_addresses() {
    let module = assemble(
        "OpDecorate %seven SpecId 1",
        "%seven = OpSpecConstant %int 7
        %negative = OpSpecConstantOp %int SNegate %seven
        %length = OpSpecConstantOp %int SMod %negative %n5
        %real = OpSpecConstantOp %float ConvertSToF %negative
        %square = OpSpecConstantOp %float FMul %real %real
        %whole = OpSpecConstantOp %int ConvertFToS %square
        %array = OpTypeArray %int %length %contents = OpSpecConstantComposite %array %n4 %whole %n6
        %middle = OpSpecConstantOp %int CompositeExtract %contents 1
        %arrays = OpTypePointer CrossWorkgroup %array %table = OpVariable %arrays CrossWorkgroup %contents
        %last = OpSpecConstantOp %ints InBoundsAccessChain %table %n2
        %pointers = OpTypePointer CrossWorkgroup %ints %cursor = OpVariable %pointers CrossWorkgroup %last",
        "%place = OpLoad %ints %cursor %found = OpLoad %int %place
        OpStore %to0 %length OpStore %to1 %middle OpStore %to2 %found OpStore %to3 %negative",
    );
    assert_eq!(run(&module), [3, 49, 6, -7]);
}

#[test]
fn carries_and_wide_products() {
    let module = assemble(
        "",
        "%all = OpConstant %int 0xFFFFFFFF %both = OpTypePointer CrossWorkgroup %pair",
        "%sum = OpIAddCarry %pair %all %n3 %product = OpSMulExtended %pair %all %n5
        %low = OpBitcast %both %to0 %high = OpBitcast %both %to2 OpStore %low %sum OpStore %high %product",
    );
    assert_eq!(run(&module), [2, 1, -5, -1]);
}

#[test]
fn a_required_number_of_sub_groups_is_enforced() {
    let cl = Cl::new();
    let module = assemble("OpExecutionMode %test SubgroupsPerWorkgroup 2", "", "");
    let (kernel, out) = (cl.try_program_from_il(&module, "").unwrap().kernel("test"), cl.zeroed::<i32>(4));
    kernel.args(&[&out]);
    let ranges = [Range::new([64]), Range::new([64]).local([32]), Range::new([64]).local([64])];
    assert_eq!(
        ranges.map(|range| cl.try_enqueue(&kernel, range)),
        [Ok(()), Ok(()), Err(CL_INVALID_WORK_GROUP_SIZE)]
    );
    cl.finish();
}

#[test]
fn a_fault_is_named_in_the_log() {
    let cl = Cl::new();
    for (body, expected) in [
        (
            "OpStore %to0 %later %later = OpCopyObject %int %n1",
            "is not defined before its use\n --> OpStore at word",
        ),
        ("%x = OpFAdd %float %n1 %n2", "the result is i32, and the stated type is f32"),
        ("%x = OpCompositeConstruct %pair %n1 %n2 %y = OpCompositeExtract %int %x 2", "has no part 2"),
        ("%x = OpDPdx %int %n1", "does not support this instruction\n --> OpDPdx"),
    ] {
        let failure = cl.try_program_from_il(&assemble("", "", body), "").err().unwrap();
        assert!(failure.code == CL_BUILD_PROGRAM_FAILURE && failure.log.contains(expected), "{failure}");
    }
}

#[test]
fn a_damaged_module_builds_or_gets_an_error() {
    let (cl, mut random) = (Cl::new(), fastrand::Rng::with_seed(1));
    let modules = [swapping_loop(), compile(PORTABLE)];
    for _ in 0..4000 {
        let mut module = modules[random.usize(..2)].clone();
        for _ in 0..random.usize(1..3) {
            let word = random.usize(..module.len() / 4);
            module[4 * word] = random.u8(..100);
        }
        if let Err(failure) = cl.try_program_from_il(&module, "") {
            let has_log = failure.code == CL_BUILD_PROGRAM_FAILURE && !failure.log.is_empty();
            assert!(has_log || failure.code == CL_INVALID_VALUE, "{failure}");
        }
    }
}

fn compile(source: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.cl"), source).unwrap();
    let flags = "-c -include opencl-c.h -cl-no-stdinc -Dcl_intel_subgroups -target spir64 -emit-llvm -cl-std=CL2.0 -O2 -Xclang -disable-llvm-passes -Xclang -no-opaque-pointers";
    succeed(
        Command::new("clang-15").args(flags.split(' ')).args(["k.cl", "-o", "k.bc"]).current_dir(&folder),
    );
    succeed(
        Command::new("llvm-spirv-15")
            .args(["--spirv-ext=+SPV_INTEL_subgroups", "k.bc", "-o", "k.spv"])
            .current_dir(&folder),
    );
    fs::read(folder.path().join("k.spv")).unwrap()
}

/// One line for each family of instructions.
const PORTABLE: &str = "
    typedef struct { char tag; float3 place; } point;
    constant short table[] = { -3, 5, -7, 9 };
    point moved(point p, float by) { p.place += by; p.tag++; return p; }
    kernel void test(global int *out, global int *total) {
        local int shared[32], copied[32];
        int i = get_global_id(0);
        global int *own = out + 16 * i;
        point p = { i, (float3)(i, 1, 2) }, q = moved(p, 0.5f);
        own[0] = p.tag + q.tag + (int)dot(p.place, q.place.zyx);
        own[1] = convert_char_sat_rtp(i * 9.3f - 150) + table[i & 3] % 4;
        own[2] = max(i - 9, -2) + max((uint)i - 9, 4u) + upsample((char)-i, (uchar)i) + mul_hi(-i, 1 << 30);
        float whole;
        own[3] = 1000 * fract(sqrt((float)i), &whole) + whole + isnan(log(i - 3.f)) + all((int2)(i, 3) > 2);
        shared[i] = i * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        own[4] = shared[31 - i] + vload3(i % 8, shared).z;
        own[5] = work_group_scan_exclusive_max(table[i & 3] * i) + work_group_broadcast(i, 5);
        own[6] = sub_group_reduce_min(7 - i) + sub_group_broadcast(i, 1) + get_sub_group_local_id();
        atomic_add(total, i);
        atomic_cmpxchg(own + 7, 0, i + 1);
        own[8] = (to_local((int *)shared) != 0) + 2 * (to_global((int *)shared) != 0) + get_fence((int *)own);
        vstore_half_rtz(i / 3.f, 0, (global half *)(own + 9));
        switch (i % 5) { case 1: own[10] = 4; case 3: own[10] += 2; break; default: own[10] = -1; }
        barrier(CLK_GLOBAL_MEM_FENCE);
        event_t done = async_work_group_strided_copy(copied, out, 32, 16, 0);
        wait_group_events(1, &done);
        own[11] = copied[i ^ 1];
        own[12] = intel_sub_group_shuffle_down(i, -i, 3) + intel_sub_group_shuffle_xor(i, 5);
        own[13] = intel_sub_group_block_read((global uint *)total + 16);
    }";

#[test]
fn compiled_modules_agree_with_their_source() {
    let cl = Cl::new();

    let programs =
        [cl.program(PORTABLE, "-cl-std=CL2.0"), cl.try_program_from_il(&compile(PORTABLE), "").unwrap()];
    let [from_source, from_module] = programs.map(|program| {
        let (out, total) = (cl.zeroed::<i32>(32 * 16), cl.buffer(&Vec::from_iter(0..32)));
        cl.run(program.kernel("test").args(&[&out, &total]), Range::new([32]).local([32]));
        assert_eq!(cl.read(&total)[0], 496);
        cl.read(&out)
    });
    assert_eq!(from_source, from_module);
}
