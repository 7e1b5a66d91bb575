__kernel void produce(__global const uint *in, __write_only pipe uint queue, __global uint *out)
{
    uint packet = in[get_global_id(0)];
    write_pipe(queue, &packet);
}

__kernel void consume(__global const uint *in, __read_only pipe uint queue, __global uint *out)
{
    uint packet;
    if (read_pipe(queue, &packet) == 0)
        out[get_global_id(0)] = packet;
}
