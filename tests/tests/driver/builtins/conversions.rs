//! Conversions and integer functions at the edges of their ranges.

use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Cl, Range};

/// A type, a value of it, an expression of that value `x`, and what the expression must equal.
const CASES: &[[&str; 4]] = &[
    ["float", "NAN", "convert_int_sat(x)", "0"],
    ["float", "0x1p31f", "convert_int_sat(x)", "INT_MAX"],
    ["float", "-INFINITY", "convert_long_sat_rte(x)", "LONG_MIN"],
    ["float", "-0.5f", "convert_uchar_sat_rtn(x)", "0"],
    ["float", "254.5f", "convert_uchar_sat_rte(x)", "254"],
    ["double", "0x1p64", "convert_ulong_sat(x)", "ULONG_MAX"],
    ["double", "0x1.fffffffffffffp63", "convert_ulong(x)", "0xFFFFFFFFFFFFF800"],
    ["int", "INT_MAX", "convert_float_rtz(x)", "0x1.fffffep30f"],
    ["int", "-0x1000001", "convert_float_rtn(x)", "-0x1.000002p24f"],
    ["ulong", "ULONG_MAX", "convert_double_rtn(x)", "0x1.fffffffffffffp63"],
    ["ulong", "0x8000000000000001", "convert_float_rtp(x)", "0x1.000002p63f"],
    ["long", "-1", "convert_uint_sat(x)", "0"],
    ["uint", "70000", "as_ushort(convert_half_rtz(x))", "0x7BFF"],
    ["double", "0x1.0020000000001p0", "as_ushort(convert_half(x))", "0x3C01"],
    ["double", "0x1p-200", "convert_float_rtp(x)", "0x1p-149f"],
    ["double", "1e300", "convert_float_rtz(x)", "FLT_MAX"],
    ["float", "-0x1p-30f", "as_ushort(convert_half_rtn(x))", "0x8001"],
    ["long", "LONG_MIN", "mul_hi(x, x)", "0x4000000000000000"],
    ["long", "LONG_MIN", "mad_sat(x, -1L, -1L)", "LONG_MAX"],
    ["ulong", "ULONG_MAX", "mul_hi(x, x)", "ULONG_MAX - 1"],
    ["int", "INT_MIN", "abs_diff(x, INT_MAX)", "UINT_MAX"],
    ["uchar", "255", "rhadd(x, (uchar)254)", "255"],
    ["float", "0x1p100f", "length((float2)(3 * x, 4 * x))", "0x5p100f"],
];

fn check_cases() {
    const ITEMS: usize = 37;
    let (mut setup, mut checks) = (String::new(), String::new());
    for (i, [ty, value, expression, expected]) in CASES.iter().enumerate() {
        let place = format!("((global {ty} *)(values + {i} * {ITEMS}))[id]");
        setup += &format!("{place} = {value};\n");
        checks +=
            &format!("{{ {ty} x = {place}; right[{i} * {ITEMS} + id] = {expression} == {expected}; }}\n");
    }
    // The values pass through memory, so that the optimiser cannot work the answers out.
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void setup(global long *values) {{ size_t id = get_global_id(0); {setup} }}
        kernel void check(global long *values, global int *right) {{ size_t id = get_global_id(0); {checks} }}"
    );
    let cl = Cl::new();
    let program = cl.program(source, "");
    let (values, right) = (cl.zeroed::<i64>(CASES.len() * ITEMS), cl.zeroed::<i32>(CASES.len() * ITEMS));
    cl.run(program.kernel("setup").args(&[&values]), Range::new([ITEMS]));
    cl.run(program.kernel("check").args(&[&values, &right]), Range::new([ITEMS]));
    for (verdicts, case) in cl.read(&right).chunks(ITEMS).zip(CASES) {
        assert_eq!(verdicts, [1; ITEMS], "{case:?}");
    }
}

#[test]
fn edges_round_and_saturate_as_asked() {
    check_cases();
}

#[test]
fn edges_round_and_saturate_as_asked_on_sse() {
    in_child(&[("FERROCL_ISA", "sse")], check_cases);
}

/// The operand is loaded, and is an argument that thorough code takes for a constant.
fn check_out_of_range(unsigned: [u64; 2]) {
    let source = "kernel void k(global float *loaded, global ulong *out, int billions) {
        size_t id = get_global_id(0);
        for (int way = 0; way < 2; way++) {
            float x = way ? billions * 1e9f : loaded[id];
            global ulong *own = out + (2 * id + way) * 6;
            own[0] = (uint)(int)x, own[1] = (long)(x * x), own[2] = (uchar)(x * 0x1p-24f), own[3] = (uint)(int)(double)-x;
            own[4] = (uint)x, own[5] = (ulong)(x * x * x);
        }
    }";
    let cl = Cl::new();
    let (loaded, out) = (cl.buffer(&[5e9f32; 37]), cl.zeroed::<u64>(37 * 12));
    cl.run(cl.kernel(source, "k").args(&[&loaded, &out, &5]), Range::new([37]));
    for own in cl.read(&out).chunks(6) {
        assert_eq!(own, [1 << 31, 1 << 63, 298 % 256, 1 << 31, unsigned[0], unsigned[1]]);
    }
}

fn out_of_range_under(isa: &str, width: &str, effort: &str) {
    let has_unsigned = isa == "avx512" && is_x86_feature_detected!("avx512vl");
    let unsigned = if has_unsigned { [u32::MAX.into(), u64::MAX] } else { [1 << 31, 1 << 63] };
    let settings = [("FERROCL_ISA", isa), ("FERROCL_WIDTH", width), ("FERROCL_EFFORT", effort)];
    in_child(&settings, || check_out_of_range(unsigned));
}

#[test]
fn floats_out_of_range_convert_one_by_one_on_avx2() {
    out_of_range_under("avx2", "1", "quick");
}

#[test]
fn floats_out_of_range_convert_in_vectors_on_avx2() {
    out_of_range_under("avx2", "8", "thorough");
}

#[test]
fn floats_out_of_range_convert_one_by_one() {
    out_of_range_under("avx512", "1", "thorough");
}

#[test]
fn floats_out_of_range_convert_in_vectors() {
    out_of_range_under("avx512", "16", "quick");
}
