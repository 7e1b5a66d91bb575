// Each vertex follows four weighted bones, each a 3x4 matrix.
typedef struct {
    float x, y, z;
    uchar bones[4];
    float weights[4];
} Vertex;

__kernel void skin_vertices(__global const Vertex *vertices, __constant float4 *bones, __global float *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    Vertex v = vertices[i];
    float4 p = (float4)(v.x, v.y, v.z, 1.0f);
    float3 sum = 0.0f;
    for (int k = 0; k < 4; k++) {
        __constant float4 *m = bones + 3 * v.bones[k];
        sum += v.weights[k] * (float3)(dot(m[0], p), dot(m[1], p), dot(m[2], p));
    }
    vstore3(sum, i, out);
}
