#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void triad_double(__global double *restrict a, __global const double *restrict b,
                           __global const double *restrict c, double scale, unsigned int n)
{
    unsigned int i = get_group_id(0) * get_local_size(0) + get_local_id(0);
    if (i >= n)
        return;
    a[i] = b[i] + scale * c[i];
}
