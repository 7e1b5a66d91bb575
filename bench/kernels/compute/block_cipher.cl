// A Feistel cipher in the manner of XTEA.
__kernel void block_cipher(__global const uint2 *plain, __constant uint *key, __global uint2 *cipher, int rounds)
{
    size_t i = get_global_id(0);
    uint left = plain[i].x, right = plain[i].y, sum = 0;
    for (int r = 0; r < rounds; r++) {
        left += (((right << 4) ^ (right >> 5)) + right) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9;
        right += (((left << 4) ^ (left >> 5)) + left) ^ (sum + key[(sum >> 11) & 3]);
    }
    cipher[i] = (uint2)(left, right);
}
