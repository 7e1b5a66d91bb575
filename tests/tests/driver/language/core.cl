#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// The same operation on constants and on values known only at run time.
#define AGREE(T, a, op, b) CHECK((T)((T)(a) op (T)(b)) == (T)((T)((T)(a) + (T)zero) op (T)((T)(b) + (T)zero)))
#define INTEGER_OPERATORS(T, a, b) AGREE(T, a, +, b); AGREE(T, a, -, b); AGREE(T, a, *, b); AGREE(T, a, /, b); \
    AGREE(T, a, %, b); AGREE(T, a, <<, b); AGREE(T, a, >>, b); AGREE(T, a, <, b); AGREE(T, a, >=, b); AGREE(T, a, ^, b)
TEST(folding_agrees_with_running) {
    INTEGER_OPERATORS(char, -100, 7);
    INTEGER_OPERATORS(ushort, 60000, 35);
    INTEGER_OPERATORS(int, -1000, 37);
    INTEGER_OPERATORS(uint, -1000, 37);
    INTEGER_OPERATORS(long, -1000000000000, 67);
    INTEGER_OPERATORS(ulong, -1000000000000, 67);
    AGREE(float, 0.1, *, 3); AGREE(double, 1, /, 3); AGREE(half, 0.1, +, 1000); AGREE(float, NAN, !=, NAN);
}

TEST(conversions) {
    char c = 200 + zero;
    uchar u = c;
    bool b = 256 + zero, f = 0.25f + zero;
    CHECK(c == -56 && u == 200 && (ulong)c == 0xffffffffffffffc8 && b == 1 && f + f == 2);
    CHECK((-1 + zero < 0u) == 0 && (-1L + zero < 0u) == 1 && (int)(-2.9f + zero) == -2);
    CHECK((float)(0xffffffffu + zero) == 0x1p32f && (ulong)(0x1p63 + zero) == 1ul << 63);
    u += 100; c /= 2u; b--; f += 2;
    CHECK(u == 44 && c == -28 && b == 0 && f == 1);
    int i = 7 + zero;
    i *= 0.5f;
    CHECK(i == 3 && as_uint(-(0.f + zero)) == 0x80000000 && !(NAN + zero) == 0);
}

int bump(int *p) { return ++*p; }
TEST(side_effects) {
    int n = zero, a[3] = { 0 }, i = zero;
    CHECK((n && bump(&n)) == 0 && n == 0 && (n || bump(&n)) == 1 && n == 1);
    a[i++] += 5; a[i++]--;
    CHECK(i == 2 && a[0] == 5 && a[1] == -1 && sizeof(i++) == 4 && i == 2);
    CHECK((bump(&n) ?: 9) == 2 && (zero ?: 9) == 9 && (i++, i++) == 3);
    n += bump(&n);
    CHECK(n == 6 && ({ int t = id; if (t > 5) t = 5; t; }) == min(id, 5));
}

TEST(vectors) {
    int4 v = (int4)(1, (int2)(2, 3), 4) + zero, w = v;
    w.wx = v.lo; w.s12 += 10;
    CHECK(all(w == (int4)(2, 12, 13, 1)) && all(v.wzyx.hi == (int2)(2, 1)) && v[id & 3] == (id & 3) + 1);
    int4 memory[2] = { v, 7 + zero };
    memory[id & 1].odd = (int2)(8, 9); memory[id & 1][2]++;
    CHECK(all(memory[id & 1] == ((id & 1) ? (int4)(7, 8, 8, 9) : (int4)(1, 8, 4, 9))));
    CHECK(all((v > 2 ? v : -v) == (int4)(-1, -2, 3, 4)) && all((!(v - 1) || v == 4) == (int4)(-1, 0, 0, -1)));
    uchar3 bytes = as_uchar3(0x04030201 + zero);
    bytes.hi.x = 200; bytes <<= (uchar)9;
    CHECK(all(bytes == (uchar3)(2, 4, 144)) && ((char2)(zero == 0)).x == 1 && ((char2)(bool)(zero == 0)).x == -1);
    float8 wide = (float8)(convert_float4(v), (float4)zero);
    CHECK(wide.even.s1 == 3 && (wide * 2).s3 == 8 && wide.S7 == 0);
}

typedef struct { char tag; int values[3]; union { float f; uint bits; }; } record;
typedef struct __attribute__((packed)) { char tag; long value; } tight;
record changed(record r, int by) { r.values[1] += by; return r; }
TEST(aggregates) {
    record a = { 1, { id, 2 }, .f = 1 }, b = changed(a, 5), list[3] = { [2].values[2] = 4, [0] = b };
    CHECK(a.values[1] == 2 && b.values[1] == 7 && b.values[2] == 0 && b.bits == 0x3f800000);
    CHECK(list[0].values[0] == id && list[1].tag == 0 && list[2].values[2] == 4);
    CHECK((id & 1 ? a : b).values[1] == (id & 1 ? 2 : 7) && changed(changed(a, 1), 1).values[1] == 4);
    a = (record){ a.values[1], { a.tag } };
    CHECK(a.tag == 2 && a.values[0] == 1 && a.f == 0 && &list[2] - list == 2);
    tight packed[2] = { { 1, id }, { 2, -1 } };
    packed[id & 1].value += 1L << 40;
    CHECK(packed[id & 1].value == (id & 1 ? -1 : id) + (1L << 40) && packed[1].tag == 2);
    for (int i = 0; i < 2; i++) {
        char text[6] = "ab";
        CHECK(text[1] == 'b' && text[id % 4 + 2] == 0);
        text[id % 4 + 2] = 1;
    }
}

constant short squares[] = { 0, 1, 4, 9 };
constant char *constant words[] = { "zero", "one" };
TEST(tables) {
    const int shared[4] = { 5, 6, 7 };
    int own[40] = { [0 ... 38] = 3 };
    own[id]++;
    CHECK(squares[id & 3] == (id & 3) * (id & 3) && words[id & 1][2] == (id & 1 ? 'e' : 'r'));
    CHECK(shared[id & 3] == ((id & 3) == 3 ? 0 : 5 + (id & 3)) && own[id] == 4 && own[id + 1] == 3 && own[39] == 0);
}

int classify(long x) {
    int result = 0;
    switch (x) {
    case -1: return -1;
    case 0: result += 1;
    default: result += 10; break;
    case 1 ... 3: result = 2; break;
    case 100 ... 0x100000000: result = 3;
    }
    return result;
}
TEST(control_flow) {
    CHECK(classify(id - 1) == (id == 0 ? -1 : id == 1 ? 11 : id < 5 ? 2 : 10) && classify(id + 99) == (id ? 3 : 10));
    int count = id + 1, rounds = (count + 3) / 4, copied = 0;
    switch (count % 4) {
    case 0: do { copied++;
    case 3: copied++;
    case 2: copied++;
    case 1: copied++; } while (--rounds > 0);
    }
    CHECK(copied == count);
    int sum = 0, i = 0;
    if (id & 1) goto middle;
    for (; ; i++) {
        if (i == 2) continue;
        sum += 10;
    middle:
        if (i >= 4) goto done;
        sum++;
    }
done:
    CHECK(sum == (id & 1 ? 33 : 43));
}
