// Softened Lennard-Jones forces over a neighbour list.
__kernel void neighbour_forces(__global const float4 *positions, __global const int *neighbours,
                               __global float4 *forces, int per_atom, float cutoff_squared, int atoms)
{
    int i = get_global_id(0);
    if (i >= atoms)
        return;
    float3 me = positions[i].xyz;
    float3 force = 0.0f;
    for (int k = 0; k < per_atom; k++) {
        float3 d = me - positions[neighbours[k * atoms + i]].xyz;
        float r2 = dot(d, d);
        if (r2 < cutoff_squared) {
            float inverse2 = 1.0f / (r2 + 0.5f);
            float inverse6 = inverse2 * inverse2 * inverse2;
            force += d * (inverse2 * inverse6 * (2.0f * inverse6 - 1.0f));
        }
    }
    forces[i] = (float4)(force, 0.0f);
}
