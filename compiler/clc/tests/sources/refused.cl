void several(int x) {
    int a = missing; // error: undeclared name 'missing'
    a = 1 // error: expected ';'
    int b = 2;
    if (b +) { a = 3; } else { a = 4; } // error: expected an expression
    for (int i = 0; i < nothing; i++) a++; // error: undeclared name 'nothing'
    unheard c; // error: unknown type name 'unheard'
    c = nonesuch(a);
    x = absent(a); // error: undeclared function 'absent'
}
void after(void) { return 1; } // error: void function cannot return
} // error: expected a type

void open(void) { // error: expected '}' at the end

int twice; // error: must be in the constant address space
constant int unset; // error: must be initialised
constant int computed = get_work_dim(); // error: must be a constant
constant int once = 1;
constant int once = 2; // error: redefinition of 'once'
extern constant float once; // error: conflicting types
_Static_assert(once == 2, "two"); // error: static assertion failed: two
constant char huge[1L << 39] = { [1L << 38] = 1 }; // error: larger than the limit
constant char vast[1L << 41] = { 1 }; // error: larger than the limit
constant char many[1 << 30] = { [0 ... 1 << 29] = 1 }; // error: than the limit

struct bits { int a : 3; }; // error: no bit-fields
struct twin { int a; float a; }; // error: duplicate member 'a'
struct own { struct own inner; }; // error: incomplete type
struct picture { image2d_t image; }; // error: member cannot have the type
union own *other(void); // error: another kind of type
void (*pointer)(void); // error: no pointers to functions
void variadic(int count, ...); // error: no variadic functions
long double extended(void); // error: no type of OpenCL C
void spaced(global int x); // error: always in the private address space
global local int *both(void); // error: only one address space
int __attribute__((aligned(3))) odd(void); // error: power of two

kernel int result(void) {} // error: must return void
static kernel void hidden(void) {} // error: cannot be static
kernel void unspaced(int *p) {} // error: must point to global, constant or local
kernel void flag(bool b) {} // error: cannot have the type 'bool'
kernel void deep(global int *global *p) {} // error: pointer to a pointer
kernel void inner(void) { { local int x; } } // error: outermost scope of a kernel
kernel void set(void) { local int x = 1; } // error: cannot be initialised
void helper(void) { local int x; } // error: outermost scope of a kernel
__attribute__((reqd_work_group_size(0, 1, 1))) kernel void none(void) {} // error: greater than zero
void helper(int x); // error: conflicting types for 'helper'
void helper(void) {} // error: redefinition of 'helper'

void vectors(float4 f, int4 i, uint4 u, char2 c, long l) {
    f = i; // error: use convert_float4
    f = (float4)i; // error: cannot convert 'int4' to 'float4'
    i + u; // error: cannot take 'int4' and 'uint4'
    i * 1.5f; // error: cannot take 'int4' and 'float'
    c + l; // error: cannot take 'char2' and 'long'
    f = (float4)(1, 2, 3); // error: takes 4 components, not 3
    c.z; // error: no component 'z'
    f.xyzwx; // error: no component 'xyzwx'
    f.xx = 1; // error: component twice
    &f.x; // error: vector's component
    if (i) {} // error: must be a scalar
    f % f; // error: cannot take
    ~f; // error: '~' cannot take
    1 << i; // error: cannot take
    as_long(i); // error: values of one size
    f ? i : i; // error: must hold integers
}

void objects(global int *g, local int *l, constant int *c, const int k, int n) {
    g = l; // error: changes the address space
    g = (global int *)c; // error: changes the address space
    g == l; // error: cannot take
    g = n; // error: cannot convert 'int' to 'global int *'
    *c = 1; // error: const or in constant memory
    k++; // error: const or in constant memory
    n + 1 = 2; // error: no object
    (int)n = 2; // error: no object
    *n; // error: a pointer is needed
    g[1.f]; // error: index must be an integer
    g.x; // error: use '->'
    int a[n]; // error: no variable-length arrays
    int b[2] = { [2] = 1 }; // error: outside the array
    int n; // error: redefinition of 'n'
    n = 1.2.3 + 1; // error: invalid floating constant
    n = 0x1.8; // error: invalid floating constant
    n = 09; // error: invalid digits
    ^{}; // error: blocks need OpenCL C 2.0
}

void one(int x);
void calls(int i, uint u, read_only image2d_t image) {
    one(); // error: takes 1 argument, not 0
    max(i, u); // error: 'max(int, uint)' is ambiguous
    sqrt(i); // error: ambiguous
    dot(image, i); // error: no form of 'dot' takes (read_only image2d_t, int)
    write_imagef(image, (int2)0, (float4)0); // error: no form of 'write_imagef'
    printf(i); // error: format of printf
    i(); // error: cannot be called
    i = one; // error: no pointers to functions
    i = one(1); // error: cannot convert 'void' to 'int'
}

int jumps(int x) {
    break; // error: not within a loop or a switch
    switch (x) { case 1: continue; } // error: not within a loop
    switch (x) { case 1: case 0 ... 2: ; } // error: already has a case for 1
    switch (x) { case x: ; } // error: must be an integer constant
    switch (1.f) {} // error: needs an integer
    default: ; // error: not within a switch
    here: here: ; // error: redefinition of the label
    return; // error: must return
}
void labels(void) {
    goto nowhere; // error: 'nowhere' is not defined
    goto inside; // error: no jump may enter
    ({ inside: 1; });
}
