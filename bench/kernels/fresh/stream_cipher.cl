// A counter-mode cipher in the manner of ChaCha, one 64-byte block for each work-item.
void quarter(uint *x, int a, int b, int c, int d)
{
    x[a] += x[b];
    x[d] = rotate(x[d] ^ x[a], 16u);
    x[c] += x[d];
    x[b] = rotate(x[b] ^ x[c], 12u);
    x[a] += x[b];
    x[d] = rotate(x[d] ^ x[a], 8u);
    x[c] += x[d];
    x[b] = rotate(x[b] ^ x[c], 7u);
}

__kernel void stream_cipher(__constant uint *key, __global const uint *plain, __global uint *cipher, int rounds)
{
    uint block = get_global_id(0), x[16];
    for (int i = 0; i < 16; i++)
        x[i] = key[i];
    x[12] += block;
    for (int r = 0; r < rounds; r += 2) {
        for (int i = 0; i < 4; i++)
            quarter(x, i, 4 + i, 8 + i, 12 + i);
        for (int i = 0; i < 4; i++)
            quarter(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (int i = 0; i < 16; i++)
        cipher[16 * block + i] = plain[16 * block + i] ^ (x[i] + key[i]);
}
