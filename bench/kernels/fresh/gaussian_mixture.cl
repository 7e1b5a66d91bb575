// The log-likelihood of each point. A component is its centre, its spread and its weight.
__kernel void gaussian_mixture(__global const float2 *points, __constant float4 *components, __global float *out,
                               int count, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float total = -1e30f;
    for (int k = 0; k < count; k++) {
        float4 c = components[k];
        float z = distance(points[i], c.xy) / c.z;
        float own = log(c.w / (2.0f * M_PI_F * c.z * c.z)) - 0.5f * z * z;
        total = fmax(total, own) + log1p(exp(-fabs(total - own)));
    }
    out[i] = total;
}
