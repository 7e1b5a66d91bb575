//! Expressions that LLVM 22's code generator gets wrong when left to itself.

use ferrocl_tests::{Cl, Range, driver};

const ITEMS: usize = 256;

/// Checks `statement`, which sets `r` from the `T`s `a`, `b` and `c`, against `expected`.
fn check<T: bytemuck::Pod + PartialEq + std::fmt::Debug>(
    cl: &Cl,
    ty: &str,
    statement: &str,
    expected: fn([T; 3]) -> T,
) {
    let source = format!(
        "kernel void k(global {ty} *x, global {ty} *y, global {ty} *z, global {ty} *out) {{
            size_t i = get_global_id(0);
            {ty} a = x[i], b = y[i], c = z[i], r = a;
            {statement};
            out[i] = r;
        }}"
    );
    let inputs = [3u64, 5, 7].map(|seed| {
        let words =
            Vec::from_iter((1..=ITEMS as u64).map(|at| (at * seed).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        bytemuck::cast_slice::<u64, T>(&words)[..ITEMS].to_vec()
    });
    let ([x, y, z], out) = (inputs.each_ref().map(|input| cl.buffer(input)), cl.zeroed::<T>(ITEMS));
    cl.run(cl.kernel(source, "k").args(&[&x, &y, &z, &out]), Range::new([ITEMS]));
    let wanted = (0..ITEMS).map(|at| expected(inputs.each_ref().map(|input| input[at])));
    assert_eq!(cl.read(&out), Vec::from_iter(wanted), "{statement}");
}

fn blended(a: i32, b: i32) -> i32 {
    a & !0x00ff_0ff0 | b & 0x00ff_0ff0
}

fn blends_and_products() {
    let cl = Cl::new();
    for blend in [
        "bitselect(a, b, 0x00ff0ff0)",
        "(a & ~0x00ff0ff0) | (b & 0x00ff0ff0)",
        "(b & 0x00ff0ff0) + (a & ~0x00ff0ff0)",
        "a ^ ((a ^ b) & 0x00ff0ff0)",
    ] {
        check(
            &cl,
            "int",
            &format!("if (c > 77) r = {blend}"),
            |[a, b, c]| if c > 77 { blended(a, b) } else { a },
        );
        check(
            &cl,
            "int",
            &format!("r = c > 77 ? b : {blend}"),
            |[a, b, c]| if c > 77 { b } else { blended(a, b) },
        );
    }
    check(&cl, "int", "r = bitselect(bitselect(a, b, 0x00ff0ff0), a, -(c > 77))", |[a, b, c]| {
        if c > 77 { a } else { blended(a, b) }
    });
    check(&cl, "short", "r = mul_hi((int)a, (int)b)", |[a, b, _]: [i16; 3]| {
        ((i64::from(a) * i64::from(b)) >> 32) as i16
    });
    check(&cl, "short", "r = (long)a * 21846 >> 32", |[a, ..]: [i16; 3]| {
        ((i64::from(a) * 21846) >> 32) as i16
    });
    check(&cl, "short", "r = c + ((long)a * b >> 20)", |[a, b, c]: [i16; 3]| {
        c.wrapping_add(((i64::from(a) * i64::from(b)) >> 20) as i16)
    });
}

#[test]
fn in_quick_code() {
    blends_and_products();
}

#[test]
fn in_thorough_code() {
    driver::in_child(&[("FERROCL_EFFORT", "thorough")], blends_and_products);
}
