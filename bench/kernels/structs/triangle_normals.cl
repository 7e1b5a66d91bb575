__kernel void triangle_normals(__global const float *vertices, __global float *normals, int triangles)
{
    int t = get_global_id(0);
    if (t >= triangles)
        return;
    float3 a = vload3(3 * t, vertices);
    float3 b = vload3(3 * t + 1, vertices);
    float3 c = vload3(3 * t + 2, vertices);
    vstore3(normalize(cross(b - a, c - a)), t, normals);
}
