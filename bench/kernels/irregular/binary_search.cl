__kernel void binary_search(__global const int *sorted, __global const int *queries, __global int *places,
                            int length, int count)
{
    int i = get_global_id(0);
    if (i >= count)
        return;
    int wanted = queries[i], low = 0, high = length;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sorted[middle] < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    places[i] = low;
}
