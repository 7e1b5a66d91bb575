#define BINS 256

__kernel void histogram_local(__global const uchar *pixels, __global uint *bins, uint n)
{
    __local uint counts[BINS];
    for (uint b = get_local_id(0); b < BINS; b += get_local_size(0))
        counts[b] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&counts[pixels[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint b = get_local_id(0); b < BINS; b += get_local_size(0))
        atomic_add(&bins[b], counts[b]);
}
