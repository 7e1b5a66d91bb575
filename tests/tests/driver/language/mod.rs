//! What OpenCL C's constructs compute. Each kernel checks itself, and reports the line of a check that fails.

use ferrocl_tests::{Cl, Range};

/// `zero` and `id` differ between work-items as far as the compiler knows, so nothing folds.
const HARNESS: &str = "#define TEST(name) void name##_body(global int *failed, int zero, int id); \\
    kernel void name(global int *lines) { int id = get_global_id(0); name##_body(lines + id, lines[id], id); } \\
    void name##_body(global int *failed, int zero, int id)
#define CHECK(...) do { if (!(__VA_ARGS__)) *failed = __LINE__; } while (0)
#line 1
";

const ITEMS: usize = 21;

fn run_each(source: &str, options: &str) {
    let cl = Cl::new();
    let program = cl.program(format!("{HARNESS}{source}"), options);
    let names: Vec<&str> = source.split("TEST(").skip(1).filter_map(|rest| rest.split(')').next()).collect();
    assert!(!names.is_empty());
    for name in names {
        let lines = cl.zeroed::<i32>(ITEMS);
        cl.run(program.kernel(name).args(&[&lines]), Range::new([ITEMS]));
        assert_eq!(cl.read(&lines), [0; ITEMS], "a check in `{name}` failed, on these lines");
    }
}

#[test]
fn the_default_dialect() {
    run_each(include_str!("core.cl"), "");
}

#[test]
fn what_2_0_added() {
    run_each(include_str!("since_2_0.cl"), "-cl-std=CL2.0");
}
