#include "common/base/files.h"
#include "common/format/frame.h"
#include "common/format/totals_file.h"
#include "scratch.h"
#include "unit.h"

#include <errno.h>
#include <string.h>

/* The slots take turns by the block. */
static const uint64_t block = 4096;

static struct gt_totals_writer writer;
static struct gt_error error;

static int set_up(void **state)
{
    writer = (struct gt_totals_writer){ .size_limit = GT_MIB };
    return scratch_set_up(state);
}

static int tear_down(void **state)
{
    gt_vec_release(&writer.on_disk[0]);
    gt_vec_release(&writer.on_disk[1]);
    return scratch_tear_down(state);
}

/* A snapshot that is known by its wall time. Its one name sets its size. */
static bool write_to(int fd, uint64_t wall_ns, size_t name_length)
{
    static char name[1 << 17];
    memset(name, 'x', name_length);
    name[name_length] = '\0';
    char *strings[] = { "", name };
    struct gt_path root = { 0 };
    struct gt_snapshot snapshot = {
        .names = { .strings = { strings, 2, 2 }, .paths = { &root, 1, 1 } },
        .totals.overall = { .wall_ns = wall_ns, .slice_ns = 1 },
    };
    gt_bytes prepared = { 0 };
    bool written =
        gt_totals_prepare(&snapshot, &prepared) && gt_totals_write(&writer, fd, &prepared);
    gt_vec_release(&prepared);
    return written;
}

static void write_totals(uint64_t wall_ns, size_t name_length)
{
    assert_true(write_to(scratch.fd, wall_ns, name_length));
}

struct reading {
    enum gt_totals_status status;
    uint64_t wall_ns;
};

static struct reading read_totals(void)
{
    struct gt_snapshot snapshot = { 0 };
    struct reading reading = { .status = gt_totals_read(scratch.path, &snapshot, &error) };
    reading.wall_ns = snapshot.totals.overall.wall_ns;
    gt_snapshot_release(&snapshot);
    return reading;
}

static void assert_reads(enum gt_totals_status status, uint64_t wall_ns)
{
    struct reading reading = read_totals();
    assert_int_equal(reading.status, status);
    assert_int_equal(reading.wall_ns, wall_ns);
}

static void the_latest_snapshot_is_read_as_snapshots_grow_and_shrink(void **state)
{
    uint64_t seed = 1;
    for (uint64_t wall_ns = 1; wall_ns <= 200; wall_ns++) {
        write_totals(wall_ns, random_below(&seed, 500 * wall_ns));
        assert_reads(GT_TOTALS_READ, wall_ns);
    }
}

static void a_torn_write_leaves_the_previous_snapshot_and_says_so(void **state)
{
    write_totals(100, 5000);
    write_totals(200, 5000);
    uint8_t second_block[4096];
    gt_read_at(scratch.fd, second_block, block, 2 * block);
    write_totals(300, 5000);

    /* As if the process had died between the first slot's two blocks. */
    gt_write_at(scratch.fd, second_block, block, 2 * block);
    assert_reads(GT_TOTALS_OLDER, 200);
}

static void a_failed_write_is_tried_again_in_the_same_slot(void **state)
{
    write_totals(100, 10);
    write_totals(200, 10);
    assert_false(write_to(-1, 300, 10));
    write_totals(400, 10);
    assert_reads(GT_TOTALS_READ, 400);

    scratch_flip_bit(0);
    assert_reads(GT_TOTALS_OLDER, 200);
}

static void blocks_that_did_not_change_are_not_written_again(void **state)
{
    write_totals(100, 3 * block);
    write_totals(200, 3 * block);
    gt_write_at(scratch.fd, "!", 1, 2 * block);
    write_totals(300, 3 * block);

    char inside_the_name = 0;
    gt_read_at(scratch.fd, &inside_the_name, 1, 2 * block);
    assert_int_equal(inside_the_name, '!');
}

static void a_snapshot_past_the_size_limit_leaves_the_last_that_fitted(void **state)
{
    writer.size_limit = 4 * block;
    write_totals(100, block);
    assert_false(write_to(scratch.fd, 200, 2 * block));
    assert_int_equal(errno, EFBIG);
    assert_int_equal(scratch_size(), 4 * block);
    assert_reads(GT_TOTALS_READ, 100);
}

static void trimming_keeps_the_blocks_of_both_slots(void **state)
{
    write_totals(100, 10);
    write_totals(200, block);
    gt_totals_trim(&writer, scratch.fd);

    assert_int_equal(scratch_size(), block * 2 * 2);
    assert_reads(GT_TOTALS_READ, 200);
}

static void write_100_then_200(void)
{
    write_totals(100, 10);
    write_totals(200, 10);
    gt_totals_trim(&writer, scratch.fd);
}

static void a_file_cut_anywhere_never_passes_old_totals_off_as_the_latest(void **state)
{
    write_100_then_200();
    for (uint64_t past = scratch_size() + 1; past > 0; past--) {
        uint64_t size = past - 1;
        scratch_cut(size);
        if (size >= block + writer.on_disk[1].count)
            assert_reads(GT_TOTALS_READ, 200);
        else if (size >= writer.on_disk[0].count)
            assert_reads(GT_TOTALS_OLDER, 100);
        else
            assert_reads(GT_TOTALS_UNREADABLE, 0);
    }
}

static void any_flipped_bit_is_harmless_or_leaves_the_other_slot(void **state)
{
    const uint64_t other_wall_ns[] = { 200, 100 };
    write_100_then_200();
    for (uint64_t bit = 0; bit < block * 2 * 8; bit++) {
        size_t slot = bit / 8 / block;
        scratch_flip_bit(bit);
        if (bit / 8 % block < writer.on_disk[slot].count)
            assert_reads(GT_TOTALS_OLDER, other_wall_ns[slot]);
        else
            assert_reads(GT_TOTALS_READ, 200);
        scratch_flip_bit(bit);
    }
}

static void a_newer_format_is_refused_with_the_way_out(void **state)
{
    const uint16_t version = GT_FORMAT_VERSION + 1;
    write_100_then_200();
    for (uint64_t slot = 0; slot < 2; slot++)
        gt_write_at(scratch.fd, &version, sizeof version,
                    slot * block + offsetof(struct gt_frame, version));

    assert_reads(GT_TOTALS_UNREADABLE, 0);
    assert_non_null(strstr(error.message, "newer"));
    assert_non_null(strstr(error.message, "use the gputrace that recorded it"));
}

static void some_other_file_is_refused(void **state)
{
    const char text[200] = "time,head\n0.0,10.0\n";
    scratch_append(text, sizeof text);
    assert_reads(GT_TOTALS_UNREADABLE, 0);
    assert_non_null(strstr(error.message, "not a gputrace file"));
}

#define TOTALS_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TOTALS_TEST(the_latest_snapshot_is_read_as_snapshots_grow_and_shrink),
        TOTALS_TEST(a_torn_write_leaves_the_previous_snapshot_and_says_so),
        TOTALS_TEST(a_failed_write_is_tried_again_in_the_same_slot),
        TOTALS_TEST(blocks_that_did_not_change_are_not_written_again),
        TOTALS_TEST(a_snapshot_past_the_size_limit_leaves_the_last_that_fitted),
        TOTALS_TEST(trimming_keeps_the_blocks_of_both_slots),
        TOTALS_TEST(a_file_cut_anywhere_never_passes_old_totals_off_as_the_latest),
        TOTALS_TEST(any_flipped_bit_is_harmless_or_leaves_the_other_slot),
        TOTALS_TEST(a_newer_format_is_refused_with_the_way_out),
        TOTALS_TEST(some_other_file_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
