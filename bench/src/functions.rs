//! Conversions, work-group collectives and sub-group operations.

use crate::catalogue::{Case, Section};
use crate::launch::Feature;
use crate::prelude::*;

const ELEMENTS: usize = 1 << 19;

/// Expressions over `float f` in -1000..1000 and `int n`, each under its name.
type Table = &'static [(&'static str, &'static str)];

const CONVERSIONS: Table = &[
    ("float_to_int", "convert_int(f)"),
    ("float_to_int_rte", "convert_int_rte(f)"),
    ("float_to_int_sat_rtn", "convert_int_sat_rtn(f * 4e6f)"),
    ("float_to_uint_sat", "convert_uint_sat(f * 8e6f)"),
    ("float_to_uchar_sat_rte", "convert_uchar_sat_rte(f)"),
    ("float_to_long_sat", "convert_long_sat(f * 1e16f) >> 32"),
    ("int_to_short_sat", "convert_short_sat(n >> 14)"),
    ("int_to_float", "as_int(convert_float(n))"),
    ("int_to_float_rtz", "as_int(convert_float_rtz(n))"),
    ("uint_to_float_rtp", "as_int(convert_float_rtp((uint)n))"),
    ("long_to_float_rtn", "as_int(convert_float_rtn((long)n * n))"),
    ("long_to_double", "as_long(convert_double((long)n * n))"),
    ("double_to_int_rte", "convert_int_rte(f * 1e5)"),
    ("double_to_float_rtz", "as_int(convert_float_rtz(f * 0.1))"),
    ("half_to_float", "as_int(vload_half(0, (const half *)&bits))"),
    ("float_to_half", "(vstore_half(f, 0, (half *)&bits), bits)"),
    ("float_to_half_rtz", "(vstore_half_rtz(f, 0, (half *)&bits), bits)"),
];

const COLLECTIVES: Table = &[
    ("any", "!work_group_any(f > 995)"),
    ("broadcast", "work_group_broadcast(n, 5)"),
    ("reduce_add", "work_group_reduce_add(n >> 9)"),
    ("reduce_max_float", "as_int(work_group_reduce_max(f))"),
    ("scan_inclusive_add", "work_group_scan_inclusive_add(n >> 9)"),
    ("scan_exclusive_min", "work_group_scan_exclusive_min(n)"),
];

const SUB_GROUPS: &[(&str, Table)] = &[
    (
        "cl_intel_subgroups",
        &[
            ("any", "!sub_group_any(f > 900)"),
            ("broadcast", "sub_group_broadcast(n, 3)"),
            ("reduce_add", "sub_group_reduce_add(n >> 5)"),
            ("reduce_max_float", "as_int(sub_group_reduce_max(f))"),
            ("scan_inclusive_add", "sub_group_scan_inclusive_add(n >> 5)"),
            ("scan_exclusive_min", "sub_group_scan_exclusive_min(n)"),
            ("intel_shuffle_down", "intel_sub_group_shuffle_down(n, as_int(f), 3)"),
        ],
    ),
    (
        "cl_khr_subgroup_shuffle",
        &[("shuffle", "sub_group_shuffle(n, n & 15)"), ("shuffle_xor", "sub_group_shuffle_xor(n, 5)")],
    ),
    ("cl_khr_subgroup_ballot", &[("ballot", "sub_group_ballot(f > 0).x")]),
    (
        "cl_khr_subgroup_non_uniform_arithmetic",
        &[("non_uniform_reduce", "f > 0 ? sub_group_non_uniform_reduce_xor(n) : 0")],
    ),
    (
        "cl_khr_subgroup_clustered_reduce",
        &[("clustered_reduce", "sub_group_clustered_reduce_add(n >> 5, 4)")],
    ),
    ("cl_khr_subgroup_rotate", &[("rotate", "sub_group_rotate(n, 3)")]),
];

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (group, table) in [("conversions", CONVERSIONS), ("collectives", COLLECTIVES)] {
        for (name, expression) in table {
            cases.push(Case::timing(Section::Functions, group, *name, || evaluate("", expression)));
        }
    }
    for (extension, table) in SUB_GROUPS {
        for (name, expression) in *table {
            // One size on every driver, so that their results compare.
            let attribute = "__attribute__((intel_reqd_sub_group_size(16)))";
            let set_up = || evaluate(attribute, expression).needs(Feature::Extension(extension));
            cases.push(Case::timing(Section::Functions, "sub_groups", *name, set_up));
        }
    }
    cases
}

fn evaluate(attribute: &str, expression: &str) -> Launch {
    let source = format!(
        "{attribute} kernel void evaluate(global const float *fs, global const int *ns, global int *out) {{
            size_t i = get_global_id(0);
            float f = fs[i];
            int n = ns[i];
            ushort bits = n & 0x7bff;
            out[i] = {expression};
        }}"
    );
    let arguments = [floats_in(ELEMENTS, -1000.0..1000.0), bytes(4 * ELEMENTS), output::<i32>(ELEMENTS)];
    launch(Range::new([ELEMENTS]).local([256]), arguments).of("evaluate", source).options("-cl-std=CL3.0")
}
