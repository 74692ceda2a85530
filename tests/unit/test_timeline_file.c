#include "common/format/timeline_file.h"
#include "scratch.h"
#include "unit.h"

enum {
    OWNER = 1234,
    EVENTS_PER_CHUNK = 4,
};

static uint8_t bytes[GT_CHUNK_SIZE];

/* The events of chunk n are on path n. Returns where the chunk ends. */
static uint64_t append_chunk(uint64_t owner, uint32_t sequence)
{
    static struct gt_chunk_encoder encoder;
    gt_chunk_begin(&encoder, bytes);
    for (uint64_t i = 0; i < EVENTS_PER_CHUNK; i++)
        gt_chunk_put(&encoder, &(struct gt_event){ .path = sequence, .start = i, .end = 100 });
    scratch_append(bytes, gt_chunk_seal(&encoder, owner, sequence));
    return scratch_size();
}

struct reading {
    unsigned chunks; /* their numbers, as decimal digits */
    bool damaged;
};

/* Also checks that a chunk comes whole and unchanged, or not at all. */
static struct reading read_timeline(void)
{
    static struct gt_timeline_reader reader;
    struct reading reading = { 0 };
    struct gt_event event;
    uint64_t count = 0;
    gt_timeline_open(&reader, scratch.path, OWNER);
    for (; gt_timeline_next(&reader, &event); count++) {
        if (count % EVENTS_PER_CHUNK == 0)
            reading.chunks = 10 * reading.chunks + event.path;
        assert_int_equal(event.path, reader.sequence);
        assert_int_equal(event.start, count % EVENTS_PER_CHUNK);
        assert_int_equal(event.end, 100);
    }
    assert_int_equal(count % EVENTS_PER_CHUNK, 0);
    reading.damaged = reader.damaged;
    gt_timeline_close(&reader);
    return reading;
}

static void assert_reads(unsigned chunks, bool damaged)
{
    struct reading reading = read_timeline();
    assert_int_equal(reading.chunks, chunks);
    assert_int_equal(reading.damaged, damaged);
}

static void a_file_cut_anywhere_keeps_its_whole_chunks_and_is_not_damaged(void **state)
{
    uint64_t chunk_size = append_chunk(OWNER, 1);
    append_chunk(OWNER, 2);
    const unsigned whole_chunks[] = { 0, 1, 12, 123 };
    for (uint64_t past = append_chunk(OWNER, 3) + 1; past > 0; past--) {
        scratch_cut(past - 1);
        assert_reads(whole_chunks[(past - 1) / chunk_size], false);
    }
}

static void any_flipped_bit_costs_its_own_chunk_and_no_other(void **state)
{
    uint64_t chunk_size = append_chunk(OWNER, 1);
    append_chunk(OWNER, 2);
    append_chunk(OWNER, 3);
    const unsigned survivors[] = { 23, 13, 12 };
    for (uint64_t bit = 0; bit < chunk_size * 3 * 8; bit++) {
        scratch_flip_bit(bit);
        struct reading reading = read_timeline();
        scratch_flip_bit(bit);
        assert_int_equal(reading.chunks, survivors[bit / 8 / chunk_size]);

        /* A last chunk that claims to be longer than it is looks torn. */
        uint64_t past_last_size = bit / 8 - 2 * chunk_size - offsetof(struct gt_frame, size);
        assert_true(reading.damaged || past_last_size < sizeof(uint32_t));
    }
}

static void a_chunk_is_found_after_a_hole_of_about_one_read(void **state)
{
    /* At some of these, its magic lies across two reads. */
    for (uint64_t hole = GT_CHUNK_SIZE - 16; hole < GT_CHUNK_SIZE + 16; hole++) {
        scratch_cut(0);
        scratch_cut(append_chunk(OWNER, 1) + hole);
        append_chunk(OWNER, 2);
        assert_reads(12, true);
    }
}

static void a_frame_from_a_later_release_is_skipped(void **state)
{
    append_chunk(OWNER, 1);
    gt_frame_seal((struct gt_frame){ .type = 99, .owner = OWNER }, bytes, 200);
    scratch_append(bytes, 200);
    append_chunk(OWNER, 2);
    assert_reads(12, false);
}

static void a_chunk_of_another_rank_is_damage(void **state)
{
    append_chunk(OWNER, 1);
    append_chunk(OWNER + 1, 2);
    append_chunk(OWNER, 3);
    assert_reads(13, true);
}

static void a_repeated_chunk_is_read_once(void **state)
{
    append_chunk(OWNER, 1);
    append_chunk(OWNER, 1);
    append_chunk(OWNER, 2);
    assert_reads(12, true);
}

static void malformed_events_under_a_sound_checksum_are_damage(void **state)
{
    size_t size = sizeof(struct gt_frame) + 20;
    memset(bytes, 0xff, size);
    gt_frame_seal((struct gt_frame){ .type = GT_FRAME_EVENTS, .owner = OWNER, .sequence = 1 },
                  bytes, size);
    scratch_append(bytes, size);
    append_chunk(OWNER, 2);
    assert_reads(2, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_file_cut_anywhere_keeps_its_whole_chunks_and_is_not_damaged),
        SCRATCH_TEST(any_flipped_bit_costs_its_own_chunk_and_no_other),
        SCRATCH_TEST(a_chunk_is_found_after_a_hole_of_about_one_read),
        SCRATCH_TEST(a_frame_from_a_later_release_is_skipped),
        SCRATCH_TEST(a_chunk_of_another_rank_is_damage),
        SCRATCH_TEST(a_repeated_chunk_is_read_once),
        SCRATCH_TEST(malformed_events_under_a_sound_checksum_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
