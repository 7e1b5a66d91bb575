//! `printf`.

use ferrocl_tests::driver::in_child;
use ferrocl_tests::{Cl, Range};

#[test]
fn each_work_item_that_calls_prints_a_whole_line() {
    let source = r#"kernel void greet(global int *results) {
        int id = get_global_id(0);
        if (id % 20 == 3)
            results[id] = printf("<%s %02d %.1v2hlf %#v3hhx %lu>\n", id < 30 ? "low" : "high", id,
                (float2)(id, -0.5f), (uchar3)(1, 2, 255), ULONG_MAX);
    }"#;
    let output = in_child(&[], || {
        let cl = Cl::new();
        let results = cl.buffer(&[7; 50]);
        cl.run(cl.kernel(source, "greet").args(&[&results]), Range::new([50]).local([50]));
        assert_eq!(cl.read(&results), Vec::from_iter((0..50).map(|id| if id % 20 == 3 { 0 } else { 7 })));
    });
    let Some(output) = output else { return };
    let line = |(word, id)| format!("<{word} {id:02} {id}.0,-0.5 0x1,0x2,0xff 18446744073709551615>\n");
    let (printed, expected) =
        (String::from_utf8_lossy(&output.stdout), [("low", 3), ("low", 23), ("high", 43)].map(line));
    assert!(printed.contains(&expected.concat()), "{printed}");
}
