#include "common/base/misspelling.h"
#include "unit.h"

#include <stdlib.h>

static struct gt_config config;

/* Applies one flag to the defaults. */
static bool set(const char *flag, const char *text)
{
    gt_config_defaults(&config);
    for (const struct gt_option *option = gt_options; option->flag; option++)
        if (gt_same(option->flag, flag))
            return gt_option_apply(option, text, &config);
    fail_msg("there is no option %s", flag);
    return false;
}

static void the_defaults_are_the_documented_ones(void **state)
{
    gt_config_defaults(&config);
    assert_string_equal(config.runs_dir, "gputrace-runs");
    assert_int_equal(config.mode, GT_MODE_TRACE);
    assert_true(config.summary);
    assert_true(config.call_paths);
    assert_int_equal(config.sample_hz, 250);
    assert_int_equal(gt_config_timeline_cap(&config, 1), 256 << 20);
}

static void sizes_are_read_as_people_type_them(void **state)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = { { "0", 0 },
                  { "4096", 4096 },
                  { "100B", 100 },
                  { "500K", 512000 },
                  { "64m", 64 << 20 },
                  { "64MB", 64 << 20 },
                  { ".5k", 512 },
                  { "64 MiB", 64 << 20 },
                  { "1.5G", 1536 << 20 },
                  { "2T", 2ULL << 40 },
                  { "1G", 1 << 30 },
                  { "1gb", 1 << 30 },
                  { "1.5 GiB", 1536 << 20 },
                  { " 1G\r", 1 << 30 } };
    for (size_t i = 0; i < GT_COUNT(sizes); i++) {
        assert_true(set("max-size", sizes[i].text));
        assert_int_equal(config.max_bytes, sizes[i].bytes);
    }
}

static void a_wrong_size_leaves_the_default(void **state)
{
    /* 2^24 T is 2^64 bytes. */
    const char *const wrong[] = { "", "M", "-1M", "1,5G", "64X", "64MM", "1e6", "16777216T" };
    for (size_t i = 0; i < GT_COUNT(wrong); i++) {
        assert_false(set("max-size", wrong[i]));
        assert_int_equal(config.max_bytes, GT_SIZE_AUTOMATIC);
    }
}

static void words_are_read_in_any_case_and_by_their_usual_synonyms(void **state)
{
    assert_true(set("mode", "PROFILE") && config.mode == GT_MODE_PROFILE);
    assert_true(set("mode", "0") && config.mode == GT_MODE_OFF);
    assert_true(set("summary", "False") && !config.summary);
    assert_true(set("summary", "yes") && config.summary);
    assert_true(set("sample-hz", "off") && config.sample_hz == 0);
}

static void parts_of_words_and_lists_of_words_are_refused(void **state)
{
    assert_false(set("mode", "prof"));
    assert_false(set("mode", "profile-and-then-much-more"));
    assert_false(set("summary", "off 0"));
    assert_false(set("summary", ""));
}

static void the_sampling_rate_is_a_whole_number_up_to_10000(void **state)
{
    assert_true(set("sample-hz", "10000") && config.sample_hz == 10000);
    assert_false(set("sample-hz", "10001"));
    assert_false(set("sample-hz", "99.5"));
    assert_int_equal(config.sample_hz, 250);
}

static void the_automatic_cap_keeps_a_job_within_16_gigabytes(void **state)
{
    gt_config_defaults(&config);
    assert_int_equal(gt_config_timeline_cap(&config, 64), 256 << 20);
    assert_int_equal(gt_config_timeline_cap(&config, 1024), 16 << 20);
    set("max-size", "1G");
    assert_int_equal(gt_config_timeline_cap(&config, 1024), 1 << 30);
}

static void note_rejection(const struct gt_option *option, const char *text)
{
    const char *variable = option->variable;
    check_expected_ptr(variable);
    check_expected_ptr(text);
}

static void a_wrong_variable_is_reported_and_an_empty_one_is_unset(void **state)
{
    for (const struct gt_option *option = gt_options; option->flag; option++)
        setenv(option->variable, "", true);
    setenv("GPUTRACE_MODE", "fast", true);
    setenv("GPUTRACE_SAMPLE_HZ", "100", true);
    expect_string(note_rejection, variable, "GPUTRACE_MODE");
    expect_string(note_rejection, text, "fast");

    gt_config_from_environment(&config, note_rejection);
    assert_int_equal(config.mode, GT_MODE_TRACE);
    assert_int_equal(config.sample_hz, 100);
    assert_string_equal(config.runs_dir, "gputrace-runs");
}

static void a_folder_may_start_at_home(void **state)
{
    setenv("HOME", "/home/ada", true);
    assert_true(set("dir", "~/my runs\r"));
    assert_string_equal(config.runs_dir, "/home/ada/my runs");
    assert_true(set("dir", "~runs"));
    assert_string_equal(config.runs_dir, "~runs");
}

static void a_misspelt_name_finds_the_setting_that_it_meant(void **state)
{
    static const char *const slips[][2] = {
        { "GPUTRACE_MAXSIZE=1G", "max-size" }, { "GPUTRACE_SIZE=1G", "max-size" },
        { "GPUTRACE_SUMARY=", "summary" },     { "GPUTRACE_MDOE=off", "mode" },
        { "gputrace_mode=off", "mode" },       { "GPU_TRACE_MODE=off", "mode" },
        { "GPUTRACE_OUTPUT_DIR=x", "dir" },    { "GPUTRACE_SAMPLE_RATE=9", "sample-hz" },
    };
    for (size_t i = 0; i < GT_COUNT(slips); i++) {
        assert_true(gt_is_unknown_setting(slips[i][0]));
        assert_string_equal(gt_setting_meant(slips[i][0])->flag, slips[i][1]);
    }
    assert_true(gt_is_unknown_setting("GPUTRACE_VERBOSE=1"));
    assert_null(gt_setting_meant("GPUTRACE_VERBOSE=1"));
}

static void settings_and_the_variables_of_a_module_file_are_no_slips(void **state)
{
    const char *const fine[] = { "GPUTRACE_MODE=",
                                 "GPUTRACE_HOME=/opt",
                                 "GPUTRACE_ROOT=/opt",
                                 "GPUTRACE_INTERNAL_RUN=/r",
                                 "MODE=GPUTRACE_MOD",
                                 "GPUTRACE=1",
                                 "" };
    for (size_t i = 0; i < GT_COUNT(fine); i++)
        assert_false(gt_is_unknown_setting(fine[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_defaults_are_the_documented_ones),
        cmocka_unit_test(sizes_are_read_as_people_type_them),
        cmocka_unit_test(a_wrong_size_leaves_the_default),
        cmocka_unit_test(words_are_read_in_any_case_and_by_their_usual_synonyms),
        cmocka_unit_test(parts_of_words_and_lists_of_words_are_refused),
        cmocka_unit_test(the_sampling_rate_is_a_whole_number_up_to_10000),
        cmocka_unit_test(the_automatic_cap_keeps_a_job_within_16_gigabytes),
        cmocka_unit_test(a_wrong_variable_is_reported_and_an_empty_one_is_unset),
        cmocka_unit_test(a_folder_may_start_at_home),
        cmocka_unit_test(a_misspelt_name_finds_the_setting_that_it_meant),
        cmocka_unit_test(settings_and_the_variables_of_a_module_file_are_no_slips),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
