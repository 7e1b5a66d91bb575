// An 80-round digest in the manner of SHA-1, whose message schedule lives in a private array.
__kernel void message_digest(__global const uint *salt, __global uint *digests, uint n)
{
    uint id = get_global_id(0);
    if (id >= n)
        return;
    uint w[16];
    for (int i = 0; i < 16; i++)
        w[i] = salt[i] ^ (id << (i & 7));
    uint a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
    for (int t = 0; t < 80; t++) {
        if (t >= 16)
            w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint f;
        if (t < 20)
            f = bitselect(d, c, b) + 0x5a827999;
        else if (t >= 40 && t < 60)
            f = ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
        else
            f = (b ^ c ^ d) + (t < 40 ? 0x6ed9eba1 : 0xca62c1d6);
        uint next = rotate(a, 5u) + f + e + w[t & 15];
        e = d;
        d = c;
        c = rotate(b, 30u);
        b = a;
        a = next;
    }
    digests[id] = a ^ b ^ c ^ d ^ e;
}
