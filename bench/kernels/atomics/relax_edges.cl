// One round of Bellman-Ford.
__kernel void relax_edges(__global const int *from, __global const int *to, __global const int *weight,
                          __global const int *distance, __global int *improved, int edges)
{
    int e = get_global_id(0);
    if (e < edges)
        atomic_min(&improved[to[e]], distance[from[e]] + weight[e]);
}
