// Each tree is complete and stored as a heap.
__kernel void decision_forest(__global const float *samples, __global const int *feature, __global const float *split,
                              __global int *votes, int trees, int depth, int features, int count)
{
    int s = get_global_id(0);
    if (s >= count)
        return;
    int total = 0;
    for (int t = 0; t < trees; t++) {
        int root = t << depth, node = 1;
        for (int d = 0; d < depth; d++)
            node = 2 * node + (samples[s * features + feature[root + node]] > split[root + node]);
        total += node & 1;
    }
    votes[s] = total;
}
