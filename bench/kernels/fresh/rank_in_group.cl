// Sorts each group's keys by counting the smaller ones.
__kernel void rank_in_group(__global const int *keys, __global int *sorted, __local int *shared)
{
    int lid = get_local_id(0), key = keys[get_global_id(0)], rank = 0;
    shared[lid] = key;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int other = 0; other < get_local_size(0); other++)
        rank += shared[other] < key || (shared[other] == key && other < lid);
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[rank] = key;
    barrier(CLK_LOCAL_MEM_FENCE);
    sorted[get_global_id(0)] = shared[lid];
}
