#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// C = beta C + alpha A A', on the lower triangle.
__kernel void rank_k_update(__global const double *a, __global double *c, double alpha, double beta, int n, int m)
{
    int j = get_global_id(0), i = get_global_id(1);
    if (i < n && j <= i) {
        double sum = 0.0;
        for (int k = 0; k < m; k++)
            sum += a[i * m + k] * a[j * m + k];
        c[i * n + j] = beta * c[i * n + j] + alpha * sum;
    }
}
