#define SAME(e, T) _Static_assert(__builtin_types_compatible_p(__typeof__(e), T), #e)
void types(char c, uchar uc, uint u, long l, ulong ul, half h, float f, char4 c4, float3 f3, double2 d2, global int *p) {
    SAME(c + uc, int); SAME(u + 1, uint); SAME(u + l, long); SAME(l + ul, ulong); SAME(h + l, half); SAME(h + f, float);
    SAME(c4 + c, char4); SAME(c4 << l, char4); SAME(c << l, int); SAME(f3 < 1, int3); SAME(!d2, long2); SAME(-c, int);
    SAME(f3.hi, float2); SAME(c4.s3210.xx, char2); SAME(c4.rgb, char3); SAME(p - p, long); SAME(f3 * 2.0, float3);
    SAME(2147483648, long); SAME(0x80000000, uint); SAME(1ul, ulong); SAME(1.0, double); SAME(1.h, half); SAME('a', int);
    SAME(c4 ? c : c, char4); SAME(u ? 1 : 2.f, float); SAME(abs(c), uchar); SAME(max(f3, 0), float3);
    SAME(pow(f, 2), float); SAME(vload2(0, p), int2); SAME(sizeof c, size_t); SAME(c++, char); SAME(as_uint(c4), uint);
}

_Static_assert(-7 / 2 == -3 && -7 % 2 == -1 && (-1 >> 33) == -1 && (1 << 33) == 2 && (1L << 33) == 0x200000000, "");
_Static_assert((uchar)300 == 44 && (char)200 == -56 && -1 > 0u && (int)2.9f == 2 && (bool)0.5 == 1, "");
_Static_assert(0.1f + 0.2f == 0.3f && 0.1 + 0.2 != 0.3 && NAN != NAN && INFINITY > MAXFLOAT && 0x1.8p1 == 3, "");
_Static_assert(as_uint(1.0f) == 0x3f800000 && as_ushort(1.0h) == 0x3c00 && as_uchar4(0x04030201).z == 3, "");
_Static_assert(((int4)(1, (int2)(2, 3), 4) * 2).w == 8 && ((int2)(1, 5) > 2).y == -1 && ((int2)true).x == -1, "");
_Static_assert(sizeof(float3) == 16 && vec_step(char3) == 4 && sizeof "ab" "c" == 4 && (0 && 1 / 0) == 0, "");
_Static_assert(_Generic(1.f, int: 1, float: 2, default: 3) == 2 && (0 ?: 7) == 7, "");

struct plain { char a; long b; short c; };
struct __attribute__((packed)) tight { char a; long b; };
typedef struct { char a; int b __attribute__((aligned(32))); } spaced;
#pragma pack(push, 2)
struct pushed { char a; long b; };
#pragma pack(pop)
struct nested { int a; union { char b; struct { short c, d; }; }; float3 e; char rest[]; };
_Static_assert(sizeof(struct plain) == 24 && sizeof(struct tight) == 9 && sizeof(spaced) == 64, "");
_Static_assert(sizeof(struct pushed) == 10 && __builtin_offsetof(struct nested, d) == 6, "");
_Static_assert((size_t)&((struct nested *)0)->rest[3] == 35 && __alignof__(struct nested) == 16, "");

enum small { A, B = 5, C, };
enum wide { LOW = 1, HIGH = 0x100000000 };
enum { TOP = 0x80000000, MINUS = -1 };
_Static_assert(C == 6 && sizeof(enum small) == 4 && sizeof HIGH == 8 && sizeof LOW == 4 && TOP > 0 && MINUS < 0, "");

typedef unsigned int uint;
typedef int row[3], *pointer, function(int);
typedef float quad __attribute__((ext_vector_type(4)));
function declared;
int declared(int row) { pointer (p) = &row; { typedef char p; p q = 1; row += q; } return *p; };;
int grid(row rows[static 2], int (*more)[3]) { const int n = 2; int a[n * 2][n]; return sizeof a + rows[1][2] + 1[*more]; }
float4 same(quad q) { return q; }

struct point { int x, y; };
constant struct point points[] = { {1, 2}, 3, 4, [4] = { .y = 5 }, };
constant char text[] = "abc", exact[3] = { "abc" }, *constant names[] = { "a", text + 1 };
constant int ranges[8] = { [1 ... 3] = 7, [6] = points[1].x };
constant float4 vectors[] = { (float4)(1, 2, 3, 4), { 1, 2, 3, 4 }, 0 };
const sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
_Static_assert(sizeof points == 40 && sizeof text == 4 && sizeof vectors == 48, "");
struct point moved(struct point p, int by) {
    struct point q = { p.x + by }, both[2] = { p, q }, none = {};
    return by ? both[by & 1] : (struct point){ .y = moved(none, 0).x };
}

int control(int x) {
    int total = ({ int y = x * 2; if (y > 9) goto out; y + 1; });
    switch (x) { int skipped; case 0: skipped = 1; case 1 ... 3: total += skipped; break; case 100 ... 1000: default: ; }
    for (int i = 0, j = 1; i < x && j; i++, j--) { if (i & 1) continue; inside: total ^= i; }
    do { if (--x) goto inside; } while (0);
    __attribute__((opencl_unroll_hint)) while (x ?: total) x >>= 1;
    __attribute__((aligned(16))) int last = __builtin_expect(total, 0);
    return last;
out:
}

int __attribute__((overloadable)) pick(int x) { return 1; }
long __attribute__((overloadable)) pick(float x) { return 2; }
char __attribute__((overloadable)) pick(global const int *x) { return 3; }
short __attribute__((overloadable)) sin(struct opaque *x) { return 4; }
inline float mix(float a) { return a; }
float sqrt(float);
kernel void overloads(global int *p, global float *f) {
    _Static_assert(sizeof pick('a') == 4 && sizeof pick(1.f) == 8 && sizeof pick(p) == 1, "");
    *f = sin(*f) + mix(1) + (sqrt)(*f) + __builtin_popcount(*p) + __builtin_fabsf(*f);
}

kernel void lanes(global float4 *v, global uchar3 *c, int i, global half *h) {
    float4 x = *v;
    x.zx = v->lo; x[i] += x.wzyx[i]; v[1].odd.x = (x + 1)[i]; (*v)[i]++; x.hi.yx *= 2;
    c->hi = as_uchar2((short)i); *c = as_uchar3(i) + (uchar)1; i = as_int(*c) + any(x > 0 && x < 1);
    *h = *h * x.x + i; x = x < 0 ? -x : (float4)(x.xy, 0, 1).wzyx;
    v[2].lo = __builtin_convertvector(__builtin_shufflevector(*c, c[1], 0, 5), float2);
    bool flag = v; flag++; flag |= i; *(global bool *)c = !flag;
}

kernel void library(global int *p, local int *l, read_only image2d_t from, write_only image2d_t to, sampler_t s) {
    local int tile[4][4];
    constant int table[] = { 1, 2 };
    event_t copied = async_work_group_copy(l, p, 4, 0);
    wait_group_events(1, &copied);
    tile[0][0] = atomic_inc(p) + atomic_add(l, table[*p]);
    barrier(CLK_LOCAL_MEM_FENCE);
    write_imagef(to, (int2)(0), read_imagef(from, s, (float2)(0, 1)) + read_imagef(from, CLK_FILTER_NEAREST, (int2)0));
    printf("%s %v2hlf %f %c\n", __func__, (float2)(1), 1.f, (char)'a');
    __builtin_memcpy(p, tile, sizeof tile);
}

constant struct { int a; short b[2]; bool c; } fixed = { b: { [1] 7 }, c: 2 };
constant float derived = fixed.b[1] + "abc"[1];
enum tiny : char { LEAST = -128 };
_Static_assert(derived == 105 && fixed.c == 1 && fixed.a == 0 && &fixed.b[2] - fixed.b == 2 && sizeof LEAST == 1, "");
_Static_assert(__builtin_bswap32(0x01020304) == 0x04030201 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "");
#define HALVED(x) ({ __label__ again; __auto_type v = (x); again: if (v > 9) { v /= 2; goto again; } v; })
[[nodiscard]] int old_style(a, p, b) int a, b; global int *p; {
    [[maybe_unused]] union either { int i; float f; } u = (union either)(1.f16 + 1.f);
    __asm__ volatile("" ::: "memory");
    __builtin_prefetch(p, 0, 3);
    __builtin_nontemporal_store(__builtin_abs(a), p);
    return HALVED(HALVED(a)) + HALVED(b) + __builtin_isnan(u.f);
}

#if !__has_builtin(__builtin_expect) || !__has_attribute(overloadable) || __has_builtin(nonesuch)
#error
#endif
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_made_up : enable // warning: no extension
#pragma something else
__attribute__((unheard_of(1, (2)))) void warned(global const int *p, global uint *u) {
    global int *a = p; // warning: drops 'const'
    global float *b = u; // warning: changes the type
    global int *c = u;
    int d[1] = { 1, 2 }; // warning: more values
    char e[1] = "abc"; // warning: longer than the array
    float f = 1e40f; // warning: too large
    d[5] = p == NULL || 0 != u;
}
