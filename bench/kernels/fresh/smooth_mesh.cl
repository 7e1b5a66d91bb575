// Moves each vertex halfway to the centre of its up to six neighbours.
__kernel void smooth_mesh(__global const float *vertices, __global const int *neighbours, __global const int *valence,
                          __global float *out, int n)
{
    int v = get_global_id(0);
    if (v >= n)
        return;
    float3 sum = 0.0f;
    for (int k = 0; k < valence[v]; k++)
        sum += vload3(neighbours[6 * v + k], vertices);
    vstore3(mix(vload3(v, vertices), sum / valence[v], 0.5f), v, out);
}
