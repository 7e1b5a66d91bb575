// Looks keys up in an open-addressed table of (key, value) pairs, where key 0 marks a free slot.
__kernel void hash_join(__global const uint2 *table, __global const uint *keys, __global int *out, int bits, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    uint key = keys[i], slot = key * 2654435761u >> (32 - bits);
    uint2 entry = table[slot];
    while (entry.x != key && entry.x != 0) {
        slot = (slot + 1) & ((1u << bits) - 1);
        entry = table[slot];
    }
    out[i] = entry.x == key ? (int)entry.y : -1;
}
