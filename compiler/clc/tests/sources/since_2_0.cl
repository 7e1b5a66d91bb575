int counter, zeros[4], *cursor = &zeros[1], *literal = (int[]){ 1, 2 };
global atomic_uint tickets = ATOMIC_VAR_INIT(5);
extern int counter;
int read(const int *p) { static int calls = 1; return *p + calls++; }
kernel void spaces(global int *g, local int *l, global int *global *table) {
    int own = 0, *any = own ? (int *)g : l;
    global int *back = to_global(any);
    *g = read(g) + read(l) + read(&own) + (any == g) + get_fence(any) + *(local int *)any;
    atomic_fetch_add_explicit(&tickets, 1, memory_order_relaxed, memory_scope_device);
    atomic_compare_exchange_strong(&tickets, (uint *)&own, 3);
}

void refused(constant int *c, int *any, global atomic_int *a) {
    any = c; // error: changes the address space
    global int *g = any; // error: changes the address space
    *a = 1; // error: only the atomic functions
    *any = *a + 1; // error: cannot take 'atomic_int'
    global int x; // error: cannot be in the global address space
}
local int shared; // error: global or constant address space

typedef struct { int key; float value; } packet;
kernel void pipes(read_only pipe packet in, write_only pipe int out) {
    packet p;
    reserve_id_t id = reserve_write_pipe(out, 1);
    if (read_pipe(in, &p) == 0 && is_valid_reserve_id(id)) write_pipe(out, id, 0, &p.key);
    commit_write_pipe(out, id);
    id = CLK_NULL_RESERVE_ID;
}

int (^const twice)(int) = ^(int x) { return 2 * x; };
typedef void (^task)(void);
kernel void blocks(global int *p, int n) {
    struct { int a[2]; } copied = { n, 2 };
    int (^add)(int) = ^int(int x) { return ^{ return x + copied.a[0]; }() + twice(x); };
    task child = ^{ *p = add(n); };
    queue_t queue = get_default_queue();
    clk_event_t done = CLK_NULL_EVENT;
    ndrange_t range = ndrange_1D(get_kernel_work_group_size(child));
    if (queue == CLK_NULL_QUEUE || done != CLK_NULL_EVENT) return;
    enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, range, child);
    enqueue_kernel(queue, 0, ndrange_1D(1, 1), 0, NULL, &done, ^(local void *l) { child(); }, n);
    release_event(done);
}

void refused(int n, queue_t q, ndrange_t r, read_only pipe int in) {
    void (^unset)(void); // error: must be initialised
    void (^set)(void) = ^{ n++; }; // error: const
    set = ^{}; // error: cannot assign
    int (^other)(void) = ^{}; // error: cannot convert
    void (^own)(void) = ^{ own(); }; // error: its own initialiser
    enqueue_kernel(q, 0, r, ^(int x) {}); // error: only local pointers
    enqueue_kernel(q, 0, r, ^(local void *x) {}); // error: needs 1 local sizes, not 0
    write_pipe(in, &n); // error: no form of 'write_pipe'
}
void takes(void (^block)(void)); // error: parameter cannot have the type
kernel void both(read_write pipe int p) {} // error: either read_only or write_only
