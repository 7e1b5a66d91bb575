global int numbers[4] = { 1, 2, 3, 4 };
global int *global third = &numbers[2];
int twice(const int *p) { return 2 * *p; }
TEST(generic_pointers) {
    int own = id;
    const int *either = id & 1 ? (int *)&own : (int *)third;
    CHECK(twice(either) == (id & 1 ? 2 * id : 6));
    CHECK((to_private(either) != NULL) == (id & 1) && (to_global(either) == third) == !(id & 1));
    const int table[2] = { 1, 2 };
    CHECK(to_private(table + (id & 1)) != NULL);
}

int ticket(void) { static atomic_int next = ATOMIC_VAR_INIT(100); return atomic_fetch_add(&next, 1); }
TEST(static_variables) {
    int first = ticket();
    CHECK(first >= 100 && ticket() > first);
}

int (^const square)(int) = ^(int x) { return x * x; };
TEST(blocks) {
    struct { int a, b; } pair = { id, 2 };
    int captured = id;
    int (^sum)(int) = ^(int x) { return x + captured + pair.b + square(pair.a); };
    captured = pair.a = 100;
    CHECK(sum(1) == 3 + id + id * id && ^{ return captured; }() == 100);
}
