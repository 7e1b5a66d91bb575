__kernel void hash_rounds(__global const uint *keys, __global uint *hashes, uint rounds, uint n)
{
    uint i = get_global_id(0);
    if (i >= n)
        return;
    uint h = keys[i];
    for (uint r = 0; r < rounds; r++) {
        h ^= h >> 15;
        h *= 0x2c1b3c6dU;
        h = rotate(h, 13U) + r;
    }
    hashes[i] = h;
}
