__kernel void count_matches(__global const int *values, __global int *count, int threshold, int n)
{
    int i = get_global_id(0);
    if (i < n && values[i] > threshold)
        atomic_inc(count);
}
