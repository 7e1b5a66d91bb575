// Dynamic programming down a grid. Groups overlap by a halo as wide as the number of rows.
__kernel void cheapest_path(__global const int *cost, __global int *result, __local int *previous, int cols, int rows)
{
    int lid = get_local_id(0), size = get_local_size(0);
    int x = get_group_id(0) * (size - 2 * rows) - rows + lid;
    bool on_grid = x >= 0 && x < cols;
    int total = on_grid ? 0 : INT_MAX / 2;
    for (int row = 0; row < rows; row++) {
        previous[lid] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (on_grid && lid > row && lid < size - 1 - row)
            total = min(min(previous[lid - 1], previous[lid + 1]), total) + cost[row * cols + x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (on_grid && lid >= rows && lid < size - rows)
        result[x] = total;
}
