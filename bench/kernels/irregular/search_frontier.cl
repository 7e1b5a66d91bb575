// One level of a breadth-first search. Every writer of a flag stores the same value.
__kernel void search_frontier(__global const int *first_edge, __global const int *edges, __global const int *level,
                              __global char *reached, int current, int nodes)
{
    int node = get_global_id(0);
    if (node < nodes && level[node] == current) {
        for (int e = first_edge[node]; e < first_edge[node + 1]; e++) {
            int neighbour = edges[e];
            if (level[neighbour] > current)
                reached[neighbour] = 1;
        }
    }
}
