inline float2 times(float2 a, float2 b)
{
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

__kernel void complex_multiply(__global const float2 *a, __global const float2 *b, __global float2 *product)
{
    size_t i = get_global_id(0);
    product[i] = times(a[i], b[i]);
}
