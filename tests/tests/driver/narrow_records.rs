//! Records of bytes and shorts, of every length, at scattered and masked places.

use ferrocl_tests::{Cl, Range};

const ITEMS: usize = 64;
const SOURCE: &str = "
    #define EACH _Pragma(\"unroll\") for (int f = 0; f < N; f++)
    kernel void shuffle_records(global const T *in, global T *out, int skipped) {
        local T tile[64 * N];
        int id = get_global_id(0);
        T record[N];
        EACH record[f] = in[(id * 37 & 63) * N + f];
        EACH tile[(id * 11 & 63) * N + f] = record[f] + f;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id % 5 == skipped) return;
        EACH record[f] = tile[(id * 27 & 63) * N + f];
        EACH out[(id * 19 & 63) * N + f] = record[f];
    }";

#[test]
fn each_field_arrives_and_no_neighbour_is_touched() {
    let cl = Cl::new();
    for (ty, size, fields) in [("uchar", 1, &[1, 2, 3, 5, 7, 15][..]), ("ushort", 2, &[1, 2, 3, 5])] {
        for &fields in fields {
            let record = size * fields;
            let input: Vec<u8> = (0..ITEMS * record).map(|byte| (byte * 7 % 239) as u8).collect();
            let mut tile = vec![0; input.len()];
            let place = |id: usize, step: usize| id * step % ITEMS * record;
            for (id, byte) in (0..ITEMS).flat_map(|id| (0..record).map(move |byte| (id, byte))) {
                let added = if byte % size == 0 { (byte / size) as u8 } else { 0 };
                tile[place(id, 11) + byte] = input[place(id, 37) + byte] + added;
            }
            let mut expected = vec![0; input.len()];
            for id in (0..ITEMS).filter(|id| id % 5 != 2) {
                expected[place(id, 19)..][..record].copy_from_slice(&tile[place(id, 27)..][..record]);
            }
            let (kernel, from, out) = (
                cl.program(SOURCE, &format!("-DT={ty} -DN={fields}")).kernel("shuffle_records"),
                cl.buffer(&input),
                cl.zeroed::<u8>(input.len()),
            );
            cl.run(kernel.args(&[&from, &out, &2]), Range::new([ITEMS]).local([ITEMS]));
            assert_eq!(cl.read(&out), expected, "{fields} of {ty}");
        }
    }
}
