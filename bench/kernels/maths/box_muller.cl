__kernel void box_muller(__global const float *u, __global const float *v, __global float2 *normal, uint n)
{
    uint i = get_global_id(0);
    if (i < n) {
        float radius = sqrt(-2.0f * log(u[i]));
        float angle = 2.0f * M_PI_F * v[i];
        normal[i] = (float2)(radius * cos(angle), radius * sin(angle));
    }
}
