#include "common/base/text.h"
#include "unit.h"

static void a_pattern_matches_the_whole_text(void **state)
{
    assert_true(gt_matches("mpirun", "mpirun srun"));
    assert_true(gt_matches("srun", "mpirun srun"));
    assert_false(gt_matches("mpi", "mpirun srun"));
    assert_false(gt_matches("sruns", "mpirun srun"));
    assert_false(gt_matches("run", "mpirun srun"));
    assert_false(gt_matches("mpirun srun", "mpirun srun"));
}

static void a_pattern_with_a_star_matches_any_ending(void **state)
{
    assert_true(gt_matches("libmpi.so.40", "libc.* libmpi*"));
    assert_true(gt_matches("libmpi", "libc.* libmpi*"));
    assert_false(gt_matches("libcuda.so", "libc.* libmpi*"));
}

static void empty_text_and_empty_lists_match_nothing(void **state)
{
    assert_false(gt_matches("", "a b* "));
    assert_false(gt_matches("a", ""));
}

static void assert_scaled(const char *text, uint64_t scale, uint64_t expected, const char *rest)
{
    uint64_t value = 0;
    const char *after = gt_parse_scaled(text, scale, &value);
    assert_non_null(after);
    assert_string_equal(after, rest);
    assert_int_equal(value, expected);
}

static void decimals_are_scaled_exactly_and_rounded_down(void **state)
{
    assert_scaled("1.5G", 1024, 1024 + 512, "G");
    assert_scaled(".25", 1000, 250, "");
    assert_scaled("3.", 1000, 3000, "");
    assert_scaled("010", 1, 10, "");
    assert_scaled("0.1", GT_SECOND, 100000000, "");
    assert_scaled("0.999999999999999999999999 s", GT_SECOND, 999999999, " s");
    assert_scaled("18446744073709551615", 1, UINT64_MAX, "");
}

static void what_is_no_number_or_passes_64_bits_is_refused(void **state)
{
    uint64_t value;
    const char *const refused[] = { "", ".", "-1", "+1", " 1", "G", "18446744073709551616" };
    for (size_t i = 0; i < GT_COUNT(refused); i++)
        assert_null(gt_parse_scaled(refused[i], 1, &value));
    /* 2^64 is 18446744073.709551616 seconds. */
    assert_null(gt_parse_scaled("18446744074", GT_SECOND, &value));
    assert_null(gt_parse_scaled("18446744073.8", GT_SECOND, &value));
}

static void a_count_is_digits_and_nothing_else(void **state)
{
    uint64_t value = 0;
    assert_true(gt_parse_count("128", &value));
    assert_int_equal(value, 128);
    const char *const refused[] = { NULL, "", "1.0", "12x", "1 ", "-0" };
    for (size_t i = 0; i < GT_COUNT(refused); i++)
        assert_false(gt_parse_count(refused[i], &value));
}

static void formatting_says_whether_everything_fitted(void **state)
{
    char text[4];
    assert_true(gt_format(text, sizeof text, "%d", 123));
    assert_false(gt_format(text, sizeof text, "%d", 4567));
    assert_string_equal(text, "456");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_matches_the_whole_text),
        cmocka_unit_test(a_pattern_with_a_star_matches_any_ending),
        cmocka_unit_test(empty_text_and_empty_lists_match_nothing),
        cmocka_unit_test(decimals_are_scaled_exactly_and_rounded_down),
        cmocka_unit_test(what_is_no_number_or_passes_64_bits_is_refused),
        cmocka_unit_test(a_count_is_digits_and_nothing_else),
        cmocka_unit_test(formatting_says_whether_everything_fitted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
