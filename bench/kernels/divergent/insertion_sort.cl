// Each work-item sorts its own short list in private memory.
#define MAX_LENGTH 32

__kernel void insertion_sort(__global const int *lists, __global int *sorted, int length, int count)
{
    int list = get_global_id(0);
    if (list >= count)
        return;
    int items[MAX_LENGTH];
    for (int i = 0; i < length; i++) {
        int value = lists[i * count + list];
        int j = i;
        while (j > 0 && items[j - 1] > value) {
            items[j] = items[j - 1];
            j--;
        }
        items[j] = value;
    }
    for (int i = 0; i < length; i++)
        sorted[i * count + list] = items[i];
}
