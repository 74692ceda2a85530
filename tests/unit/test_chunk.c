#include "common/format/chunk.h"
#include "unit.h"

static uint8_t bytes[GT_CHUNK_SIZE];
static const uint8_t *const payload = bytes + sizeof(struct gt_frame);
static struct gt_chunk_encoder encoder;
static struct gt_chunk_decoder decoder;

static size_t payload_size(void)
{
    return gt_chunk_size(&encoder) - sizeof(struct gt_frame);
}

static struct gt_details random_details(uint64_t *seed)
{
    struct gt_details details;
    details.sent = random_extreme(seed);
    details.received = random_extreme(seed);
    details.count = (uint32_t)random_extreme(seed);
    details.group = (uint32_t)random_extreme(seed);
    details.peer = (int32_t)random_extreme(seed);
    details.tag = (int32_t)random_extreme(seed);
    details.flags = (uint16_t)random_extreme(seed);
    details.size_class = (uint16_t)random_extreme(seed);
    return details;
}

/* Fields often stay as they were, so that predictions both hit and miss. */
static void vary(struct gt_event *event, uint64_t *seed)
{
    event->start = random_extreme(seed);
    event->end = gt_max(event->start, random_extreme(seed));
    if (random_below(seed, 2)) {
        event->path = (uint32_t)random_extreme(seed);
        event->kind = (uint8_t)random_below(seed, GT_HEAD_KIND + 1);
    }
    if (random_below(seed, 2))
        event->details = random_details(seed);
    if (random_below(seed, 2))
        event->serial = (uint32_t)random_extreme(seed);
    if (random_below(seed, 2))
        event->thread = (uint16_t)random_extreme(seed);
}

static size_t fill_chunk(uint64_t seed)
{
    struct gt_event event = { 0 };
    size_t count = 0;
    gt_chunk_begin(&encoder, bytes);
    for (; gt_chunk_size(&encoder) + GT_EVENT_MAX_SIZE <= GT_CHUNK_SIZE; count++) {
        size_t before = gt_chunk_size(&encoder);
        vary(&event, &seed);
        gt_chunk_put(&encoder, &event);
        assert_in_range(gt_chunk_size(&encoder) - before, 3, GT_EVENT_MAX_SIZE);
    }
    return count;
}

static void assert_chunk_holds(uint64_t seed, size_t count)
{
    struct gt_event expected = { 0 };
    struct gt_event event;
    gt_chunk_open(&decoder, payload, payload_size());
    for (; count > 0; count--) {
        vary(&expected, &seed);
        assert_true(gt_chunk_get(&decoder, &event));
        assert_memory_equal(&event, &expected, offsetof(struct gt_event, kind) + 1);
    }
    assert_false(gt_chunk_get(&decoder, &event));
    assert_false(decoder.cursor.overrun);
}

static void random_and_extreme_events_come_back_unchanged(void **state)
{
    for (uint64_t seed = 1; seed <= 30; seed++)
        assert_chunk_holds(seed, fill_chunk(seed));
}

static void an_event_is_stored_as_the_format_says(void **state)
{
    gt_chunk_begin(&encoder, bytes);
    gt_chunk_put(&encoder, &(struct gt_event){ .kind = GT_EVENT_BEGIN,
                                               .path = 5,
                                               .start = 100,
                                               .end = 103,
                                               .details = { .count = 1, .peer = -1 } });
    const uint8_t expected[] = {
        2 | 0x10 | 0x20, /* the kind; path and details follow */
        5,
        1 << 2 | 1 << 4, /* count and peer changed */
        2,               /* by +1 */
        1,               /* and by -1 */
        0x80 | 72,       /* +100 is 200, or 72 + 128 */
        1,
        3, /* the duration */
    };
    assert_int_equal(payload_size(), sizeof expected);
    assert_memory_equal(payload, expected, sizeof expected);
}

static void put_calls(uint64_t from, uint64_t to)
{
    for (uint64_t i = from; i < to; i++)
        gt_chunk_put(&encoder, &(struct gt_event){ .path = 1 + i % 3,
                                                   .start = 1000 * i + 100,
                                                   .end = 1000 * i + 200,
                                                   .details = { .sent = 8 << i % 3, .count = 1 } });
}

static void a_call_in_a_loop_takes_four_bytes(void **state)
{
    gt_chunk_begin(&encoder, bytes);
    put_calls(0, 6);
    size_t once_learnt = payload_size();
    put_calls(6, 1006);

    /* The head, two bytes for a gap of 900 ns, and one for a duration of 100. */
    assert_int_equal(payload_size() - once_learnt, 1000 * (1 + 2 + 1));
}

static void a_sealed_chunk_states_its_range_of_time(void **state)
{
    gt_chunk_begin(&encoder, bytes);
    put_calls(5, 8);
    put_calls(2, 3);

    struct gt_frame frame;
    assert_int_equal(gt_frame_open(bytes, gt_chunk_seal(&encoder, 77, 9), &frame), GT_FRAME_SOUND);
    assert_int_equal(frame.first_ns, 2100);
    assert_int_equal(frame.last_ns, 7200);
    assert_int_equal(frame.owner, 77);
    assert_int_equal(frame.sequence, 9);
}

static void a_payload_that_ends_inside_an_event_is_malformed(void **state)
{
    gt_chunk_begin(&encoder, bytes);
    put_calls(1, 2);
    for (size_t size = 1; size < payload_size(); size++) {
        struct gt_event event;
        gt_chunk_open(&decoder, payload, size);
        assert_false(gt_chunk_get(&decoder, &event));
        assert_true(decoder.cursor.overrun);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_and_extreme_events_come_back_unchanged),
        cmocka_unit_test(an_event_is_stored_as_the_format_says),
        cmocka_unit_test(a_call_in_a_loop_takes_four_bytes),
        cmocka_unit_test(a_sealed_chunk_states_its_range_of_time),
        cmocka_unit_test(a_payload_that_ends_inside_an_event_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
