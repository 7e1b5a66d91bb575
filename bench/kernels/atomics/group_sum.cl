// Sums within the group through a local atomic, then adds to the total once.
__kernel void group_sum(__global const int *values, __global int *total, int n)
{
    __local int sum;
    if (get_local_id(0) == 0)
        sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_global_id(0) < n)
        atomic_add(&sum, values[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        atomic_add(total, sum);
}
