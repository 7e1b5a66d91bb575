//! Pipes.

use std::ptr::null;

use ferrocl_tests::{Cl, Mem, Range, create, sys};

const SOURCE: &str = "
kernel void put(write_only pipe int packets, global int *refused) {
    int id = get_global_id(0);
    if (write_pipe(packets, &id) != 0) atomic_inc(refused);
}
kernel void put_by_group(write_only pipe int packets, global int *refused) {
    int id = get_global_id(0);
    reserve_id_t places = work_group_reserve_write_pipe(packets, get_local_size(0));
    if (!is_valid_reserve_id(places)) { atomic_inc(refused); return; }
    write_pipe(packets, places, get_local_id(0), &id);
    work_group_commit_write_pipe(packets, places);
}
kernel void take(read_only pipe int packets, global int *out) {
    int packet;
    out[get_global_id(0)] = read_pipe(packets, &packet) == 0 ? packet : -1;
}";

fn pipe(cl: &Cl, packets: u32) -> Mem {
    // SAFETY: the context is live, and there are no properties.
    Mem { raw: create(|code| unsafe { sys::clCreatePipe(cl.context, 0, 4, packets, null(), code) }).unwrap() }
}

/// Offers `offered` packets to a pipe of 1000, twice so that its ring wraps, and gives those that came out last.
fn pass_through(writer: &str, offered: usize, accepted: usize) -> Vec<i32> {
    let cl = Cl::new();
    let (program, pipe) = (cl.program(SOURCE, "-cl-std=CL2.0"), pipe(&cl, 1000));
    let mut packets = Vec::new();
    for _ in 0..2 {
        let (refused, out) = (cl.zeroed::<i32>(1), cl.zeroed::<i32>(1500));
        cl.run(program.kernel(writer).args(&[&pipe, &refused]), Range::new([offered]).local([30]));
        cl.run(program.kernel("take").args(&[&pipe, &out]), Range::new([1500]));
        packets = cl.read(&out).into_iter().filter(|&packet| packet >= 0).collect();
        packets.sort_unstable();
        packets.dedup();
        assert_eq!((packets.len(), cl.read(&refused)[0] as usize), (accepted, offered - accepted));
    }
    packets
}

#[test]
fn every_packet_comes_out_once() {
    assert_eq!(pass_through("put", 900, 900), Vec::from_iter(0..900));
}

#[test]
fn a_pipe_takes_exactly_its_capacity() {
    assert!(pass_through("put", 3000, 1000).iter().all(|packet| (0..3000).contains(packet)));
}

#[test]
fn a_group_gets_its_whole_reservation_or_none() {
    let packets = pass_through("put_by_group", 3000, 990);
    assert!(packets.chunks(30).all(|group| group[0] % 30 == 0 && group[29] == group[0] + 29));
}
