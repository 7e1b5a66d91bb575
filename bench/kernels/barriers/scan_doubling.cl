// An inclusive scan of each group, doubling the distance at every step.
__kernel void scan_doubling(__global const int *in, __global int *out, __local int *scratch)
{
    int lid = get_local_id(0);
    scratch[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int distance = 1; distance < get_local_size(0); distance *= 2) {
        int earlier = lid >= distance ? scratch[lid - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[lid] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = scratch[lid];
}
