__kernel void histogram_global(__global const uchar *pixels, __global uint *bins)
{
    atomic_add(&bins[pixels[get_global_id(0)]], 1);
}
