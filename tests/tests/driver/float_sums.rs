//! Floats that are added to with a compare-and-swap loop, in the forms that programs use.

use ferrocl_tests::{Cl, Range, driver};

const ITEMS: usize = 5003;
const RELOADS: &str = "do seen = as_uint(*place);
    while (atomic_cmpxchg(bits, seen, as_uint(as_float(seen) + amount)) != seen);";
const REUSES: &str = "uint now = *bits;
    do now = atomic_cmpxchg(bits, seen = now, as_uint(as_float(now) - -amount)); while (now != seen);";
/// This one only looks like the others: its amount depends on what it sees.
const STOPS_AT_100: &str = "do seen = *bits;
    while (atomic_cmpxchg(bits, seen, as_uint(as_float(seen) + (as_float(seen) < 100 ? amount : 0))) != seen);";

/// The sums, and what each work-item that added saw if `keeps` is set.
fn add(cl: &Cl, retry: &str, cells: usize, keeps: bool) -> (Vec<f32>, Vec<f32>) {
    let source = format!(
        "kernel void k(global float *sums, global float *before, float amount) {{
            int id = get_global_id(0);
            if (id % 3 == 0) return;
            volatile global float *place = sums + id % {cells};
            volatile global uint *bits = (volatile global uint *)place;
            uint seen;
            {retry}
            if ({keeps}) before[id] = as_float(seen) + 1;
        }}"
    );
    let (sums, before) = (cl.zeroed::<f32>(cells), cl.zeroed::<f32>(ITEMS));
    cl.run(cl.kernel(source, "k").args(&[&sums, &before, &1f32]), Range::new([ITEMS]));
    (cl.read(&sums), cl.read(&before))
}

fn adds_each_amount_once() {
    let cl = Cl::new();
    let adding = || (0..ITEMS).filter(|id| id % 3 != 0);
    for retry in [RELOADS, REUSES] {
        for cells in [1, 7] {
            let counts = (0..cells).map(|cell| adding().filter(|id| id % cells == cell).count() as f32);
            assert_eq!(add(&cl, retry, cells, false).0, Vec::from_iter(counts), "{retry}");
        }
        let mut turns = Vec::from_iter(add(&cl, retry, 1, true).1.into_iter().filter(|&turn| turn > 0.0));
        turns.sort_by(f32::total_cmp);
        assert_eq!(turns, Vec::from_iter((1..=adding().count()).map(|turn| turn as f32)), "{retry}");
    }
    assert_eq!(add(&cl, STOPS_AT_100, 1, false).0, [100.0]);
}

#[test]
fn in_quick_code() {
    adds_each_amount_once();
}

#[test]
fn in_thorough_code() {
    driver::in_child(&[("FERROCL_EFFORT", "thorough")], adds_each_amount_once);
}
