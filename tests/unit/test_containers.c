#include "common/base/map.h"
#include "unit.h"

/* Few keys keep the table small, so that runs of slots often wrap around its end. */
static void compare_map_with_array(uint64_t seed, size_t key_count)
{
    uint64_t keys[200] = { 0, UINT64_MAX };
    uint64_t values[GT_COUNT(keys)] = { 0 };
    for (size_t i = 2; i < key_count; i++)
        keys[i] = random_next(&seed);

    struct gt_map map = { 0 };
    for (int step = 0; step < 500; step++) {
        size_t changed = random_below(&seed, key_count);
        values[changed] = random_below(&seed, 3) ? random_next(&seed) : 0;
        assert_true(gt_map_set(&map, keys[changed], values[changed]));
        size_t present = 0;
        for (size_t i = 0; i < key_count; i++) {
            assert_int_equal(gt_map_get(&map, keys[i]), values[i]);
            present += values[i] != 0;
        }
        assert_int_equal(map.count, present);
    }
    gt_map_release(&map);
}

static void a_map_agrees_with_an_array_through_additions_and_removals(void **state)
{
    for (size_t key_count = 2; key_count <= 200; key_count += 3)
        compare_map_with_array(key_count, key_count);
}

static void a_cleared_map_forgets_its_keys_and_takes_new_ones(void **state)
{
    struct gt_map map = { 0 };
    gt_map_set(&map, 1, 10);
    gt_map_clear(&map);
    gt_map_set(&map, 2, 20);

    assert_int_equal(gt_map_get(&map, 1), 0);
    assert_int_equal(gt_map_get(&map, 2), 20);
    assert_int_equal(map.count, 1);
    gt_map_release(&map);
}

static void a_vector_zeroes_items_that_it_regains(void **state)
{
    gt_bytes bytes = { 0 };
    gt_vec_append(&bytes, "abc", 3);
    gt_vec_resize(&bytes, 1);
    gt_vec_resize(&bytes, 4);

    assert_memory_equal(bytes.items, "a\0\0\0", 4);
    gt_vec_release(&bytes);
}

static void a_vector_that_cannot_grow_stays_as_it_was(void **state)
{
    GT_VEC(uint64_t) numbers = { 0 };
    gt_vec_add(&numbers, 42);

    /* Their size in bytes overflows. */
    assert_false(gt_vec_resize(&numbers, SIZE_MAX / 4));
    assert_int_equal(numbers.count, 1);
    assert_int_equal(numbers.items[0], 42);
    gt_vec_release(&numbers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array_through_additions_and_removals),
        cmocka_unit_test(a_cleared_map_forgets_its_keys_and_takes_new_ones),
        cmocka_unit_test(a_vector_zeroes_items_that_it_regains),
        cmocka_unit_test(a_vector_that_cannot_grow_stays_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
