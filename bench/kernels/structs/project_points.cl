__kernel void project_points(__global const float4 *points, __constant float4 *matrix, __global float4 *out, uint n)
{
    uint i = get_global_id(0);
    if (i < n) {
        float4 p = points[i];
        float4 q = (float4)(dot(matrix[0], p), dot(matrix[1], p), dot(matrix[2], p), dot(matrix[3], p));
        out[i] = q / q.w;
    }
}
