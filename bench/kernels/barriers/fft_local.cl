// A radix-2 Stockham transform of twice as many points as the group has work-items.
__kernel void fft_local(__global const float2 *in, __global const float2 *twiddles, __global float2 *out,
                        __local float2 *data)
{
    int lid = get_local_id(0), items = get_local_size(0);
    int base = get_group_id(0) * 2 * items;
    float2 a = in[base + lid], b = in[base + lid + items];
    for (int span = 1; span <= items; span <<= 1) {
        int k = lid & (span - 1);
        float2 w = twiddles[k * (items / span)];
        b = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        int j = 2 * (lid - k) + k;
        data[j] = a + b;
        data[j + span] = a - b;
        barrier(CLK_LOCAL_MEM_FENCE);
        a = data[lid];
        b = data[lid + items];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[base + lid] = a;
    out[base + lid + items] = b;
}
