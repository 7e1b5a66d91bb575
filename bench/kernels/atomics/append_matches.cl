__kernel void append_matches(__global const uint *values, __global uint *kept, __global uint *count, uint limit, uint n)
{
    uint i = get_global_id(0);
    if (i < n) {
        uint v = values[i];
        if (v < limit)
            kept[atomic_inc(count)] = v;
    }
}
