//! What gdb and perf see of a kernel.

use std::env;

use ferrocl_tests::driver::{self, in_child, succeed};
use ferrocl_tests::{Cl, Range};

const SOURCE: &str = "\
typedef struct node { global struct node *next; short tags[2]; float4 place; } node;
int scaled(int x, int factor) {
    int product = x * factor;
    return product;
}
kernel void follow(global int *out, int factor) {
    local int shared[4];
    int i = get_local_id(0);
    node item = { 0, { i, 7 }, (float4)(0.5f, 1, 2, 3) };
    shared[i] = scaled(i + 1, factor);
    barrier(CLK_LOCAL_MEM_FENCE);
    int mirrored = shared[3 - i];
    for (int i = 10; i < 11; i++)
        mirrored += i;
    out[i] = mirrored + item.tags[1];
}";

fn run_kernel(options: &str) -> Vec<i32> {
    let cl = Cl::new();
    let (kernel, out) = (cl.program(SOURCE, options).kernel("follow"), cl.zeroed::<i32>(4));
    cl.run(kernel.args(&[&out, &100]), Range::new([4]).local([4]));
    cl.read(&out)
}

#[test]
fn debug_builds_compute_the_same() {
    for options in ["", "-g", "-gline-tables-only"] {
        assert_eq!(run_kernel(options), [417, 317, 217, 117], "{options}");
    }
}

#[test]
fn gdb_stops_on_lines_and_prints_variables() {
    const DEBUGGEE: &str = "FERROCL_TEST_DEBUGGEE";
    if env::var_os(DEBUGGEE).is_some() {
        // The debugger changed one work-item's variable.
        return assert_eq!(run_kernel("-g"), [417, 317, 1007, 117]);
    }
    let steps = [
        "set breakpoint pending on",
        "break scaled",
        "run",
        "delete",
        "tbreak 4 if x == 2",
        "continue",
        "print product",
        "backtrace 2",
        "tbreak 14",
        "continue",
        "print i",
        "tbreak 15 if i == 2",
        "continue",
        "print item",
        "print shared",
        "print out[1]",
        "set var mirrored = 1000",
        "continue",
    ];
    let mut gdb = driver::command("gdb");
    gdb.args(["-batch", "-nx", "-iex", "set auto-load off", "-iex", "set debuginfod enabled off"]);
    gdb.args(steps.iter().flat_map(|step| ["-ex", step])).arg("--args").arg(env::current_exe().unwrap());
    gdb.args([std::thread::current().name().unwrap(), "--exact"]).env(DEBUGGEE, "1");
    let text = String::from_utf8(succeed(&mut gdb).stdout).unwrap();
    for expected in [
        "4\t    return product;",
        "$1 = 200",
        " in follow () at ",
        "$2 = 10",
        "$3 = {next = 0x0, tags = {2, 7}, place = {0.5, 1, 2, 3}}",
        "$4 = {100, 200, 300, 400}",
        "$5 = 317",
        "exited normally",
    ] {
        assert!(text.contains(expected), "no {expected:?} in\n{text}");
    }
}

#[test]
fn perf_is_told_the_names_of_kernels() {
    in_child(&[("FERROCL_PERF", "1")], || {
        run_kernel("");
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let map = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(path).unwrap();
        let [start, size, name] = map.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{map}") };
        assert!([start, size].iter().all(|number| u64::from_str_radix(number, 16).unwrap() > 0));
        assert_eq!(name, "follow");
    });
}
