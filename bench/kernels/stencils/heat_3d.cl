#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define INDEX(x, y, z) ((x) + nx * ((y) + ny * (z)))

__kernel void heat_3d(__global const double *u, __global double *next, double alpha, int nx, int ny, int nz)
{
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1, z = get_global_id(2) + 1;
    if (x < nx - 1 && y < ny - 1 && z < nz - 1) {
        double around = u[INDEX(x - 1, y, z)] + u[INDEX(x + 1, y, z)] + u[INDEX(x, y - 1, z)] +
                        u[INDEX(x, y + 1, z)] + u[INDEX(x, y, z - 1)] + u[INDEX(x, y, z + 1)];
        next[INDEX(x, y, z)] = u[INDEX(x, y, z)] + alpha * (around - 6.0 * u[INDEX(x, y, z)]);
    }
}
