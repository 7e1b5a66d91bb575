__kernel void produce(__global const uint *in, __write_only pipe uint queue, __global uint *out)
{
    reserve_id_t places = work_group_reserve_write_pipe(queue, get_local_size(0));
    if (is_valid_reserve_id(places)) {
        uint packet = in[get_global_id(0)];
        write_pipe(queue, places, get_local_id(0), &packet);
        work_group_commit_write_pipe(queue, places);
    }
}

__kernel void consume(__global const uint *in, __read_only pipe uint queue, __global uint *out)
{
    reserve_id_t places = work_group_reserve_read_pipe(queue, get_local_size(0));
    if (is_valid_reserve_id(places)) {
        uint packet;
        read_pipe(queue, places, get_local_id(0), &packet);
        out[get_global_id(0)] = packet;
        work_group_commit_read_pipe(queue, places);
    }
}
