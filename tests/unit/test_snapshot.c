#include "common/format/snapshot.h"
#include "common/format/varint.h"
#include "unit.h"

static struct gt_snapshot original;
static struct gt_snapshot decoded;
static gt_bytes bytes;

static int release_all(void **state)
{
    gt_snapshot_release(&original);
    gt_snapshot_release(&decoded);
    gt_vec_release(&bytes);
    return 0;
}

static void randomise(void *fields, size_t size, uint64_t *seed)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        memcpy((char *)fields + at, &(uint64_t){ random_extreme(seed) }, sizeof(uint64_t));
}

#define RANDOM_TABLE(vec, rows, seed)                                                              \
    (gt_vec_resize(vec, rows), randomise((vec)->items, GT_ITEM_SIZE(vec) * (rows), seed))

static void make_names(struct gt_names *names, size_t paths, uint64_t *seed)
{
    static const char *const texts[] = { "", "MPI_Send", "Grundwasserströmung \"1\"\n" };
    for (size_t i = 0; i < GT_COUNT(texts); i++)
        gt_vec_add(&names->strings, strdup(texts[i]));
    gt_vec_add(&names->modules, ((struct gt_module){ 1, 2, random_extreme(seed), UINT64_MAX }));
    gt_vec_resize(&names->paths, paths);
    for (size_t id = 1; id < paths; id++) {
        struct gt_path *path = &names->paths.items[id];
        path->parent = random_below(seed, id);
        path->kind = 1 + random_below(seed, GT_PATH_MEMSET);
        path->state = random_below(seed, GT_STATE_COUNT);
        path->name = path->kind == GT_PATH_FRAME ? 0 : random_below(seed, GT_COUNT(texts));
        path->detail = random_extreme(seed);
    }
}

static void make_totals(struct gt_totals *totals, size_t paths, uint64_t *seed)
{
    randomise(&totals->overall, sizeof totals->overall, seed);
    totals->overall.slice_ns |= 1;
    RANDOM_TABLE(&totals->paths, paths, seed);
    RANDOM_TABLE(&totals->waits, 3, seed);
    GT_EACH (wait, &totals->waits)
        wait->path %= paths;
    RANDOM_TABLE(&totals->slices, 4, seed);
    GT_EACH (slice, &totals->slices)
        slice->mark %= paths;
    gt_vec_add(&totals->messages,
               ((struct gt_message_totals){ GT_MAX_RANKS - 1, 65, 1, random_extreme(seed) }));
}

/* Three strings, one module and that many paths. */
static void make_original(uint64_t seed, size_t paths)
{
    release_all(NULL);
    make_names(&original.names, paths, &seed);
    make_totals(&original.totals, paths, &seed);
    gt_vec_add(&original.threads, ((struct gt_thread_row){ 1, 4242, paths - 1, UINT64_MAX }));
    gt_vec_add(
        &original.devices,
        ((struct gt_device){
            .ordinal = 0, .uuid_text = 1, .name_text = 2, .peak_bytes = random_extreme(&seed) }));
    original.process = (struct gt_process){
        .rank = 3, .host_text = 2, .origin_real_ns = random_extreme(&seed), .spawned = 1
    };
}

static void encode(void)
{
    bytes.count = 0;
    assert_true(gt_snapshot_encode(&original, &bytes));
}

/* From a copy of the exact size, so that a sanitizer sees any read past it. */
static bool decode(size_t size)
{
    uint8_t *copy = memcpy(test_malloc(size), bytes.items, size);
    gt_snapshot_release(&decoded);
    bool is_sound = gt_snapshot_decode(copy, size, &decoded);
    test_free(copy);
    return is_sound;
}

static void assert_same_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    assert_int_equal(a_size, b_size);
    assert_memory_equal(a, b, a_size);
}

#define BYTES_OF(vec) (vec).items, GT_ITEM_SIZE(&(vec)) * (vec).count
#define ASSERT_SAME_TABLE(table)                                                                   \
    assert_same_bytes(BYTES_OF(decoded.table), BYTES_OF(original.table))

static void assert_decodes_to_original(void)
{
    assert_true(decode(bytes.count));
    assert_int_equal(decoded.names.strings.count, original.names.strings.count);
    for (size_t i = 0; i < original.names.strings.count; i++)
        assert_string_equal(decoded.names.strings.items[i], original.names.strings.items[i]);
    ASSERT_SAME_TABLE(names.modules);
    ASSERT_SAME_TABLE(names.paths);
    ASSERT_SAME_TABLE(totals.paths);
    ASSERT_SAME_TABLE(totals.waits);
    ASSERT_SAME_TABLE(totals.messages);
    ASSERT_SAME_TABLE(totals.slices);
    ASSERT_SAME_TABLE(threads);
    ASSERT_SAME_TABLE(devices);
    assert_memory_equal(&decoded.process, &original.process, sizeof original.process);
    assert_memory_equal(&decoded.totals.overall, &original.totals.overall,
                        sizeof original.totals.overall);
}

static void random_and_extreme_snapshots_come_back_unchanged(void **state)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        make_original(seed, seed);
        encode();
        assert_decodes_to_original();
    }
}

static void append_numbers(const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gt_append_varint(&bytes, numbers[i]);
}

static void a_section_from_a_later_release_is_skipped(void **state)
{
    /* Type 900 with two rows: one with fields 0 and 2, one with field 0. */
    const uint64_t section[] = { 900, 2, 1 | 4, UINT64_MAX, 7, 1, 8 };
    make_original(1, 5);
    append_numbers(section, GT_COUNT(section));
    assert_true(gt_snapshot_encode(&original, &bytes));
    assert_decodes_to_original();
}

static void a_field_from_a_later_release_is_skipped(void **state)
{
    /* Type 9, the threads, with two rows. The first has fields 1, 4 and 63; a row holds 0 to 3. */
    const uint64_t section[] = { 9, 2, 2 | 16 | UINT64_C(1) << 63, 4242, 5, 6, 2, 4343 };
    make_original(1, 5);
    original.threads.count = 0;
    encode();
    append_numbers(section, GT_COUNT(section));

    gt_vec_add(&original.threads, ((struct gt_thread_row){ .system_id = 4242 }));
    gt_vec_add(&original.threads, ((struct gt_thread_row){ .system_id = 4343 }));
    assert_decodes_to_original();
}

static void paths_that_have_no_figures_yet_get_rows_of_zeros(void **state)
{
    make_original(1, 5);
    original.totals.paths.count = 2;
    encode();
    gt_vec_resize(&original.totals.paths, 5);
    assert_decodes_to_original();
}

static void assert_refused_with(uint64_t *field, uint64_t value)
{
    uint64_t sound_value = *field;
    *field = value;
    encode();
    assert_false(decode(bytes.count));
    *field = sound_value;
}

static void an_index_just_out_of_range_is_refused(void **state)
{
    make_original(1, 5);
    assert_refused_with(&original.names.paths.items[2].parent, 2);
    assert_refused_with(&original.names.paths.items[2].state, GT_STATE_COUNT);
    assert_refused_with(&original.names.paths.items[2].name, 3);
    assert_refused_with(&original.names.modules.items[0].file_text, 3);
    assert_refused_with(&original.totals.waits.items[0].path, 5);
    assert_refused_with(&original.totals.slices.items[0].mark, 5);
    assert_refused_with(&original.totals.messages.items[0].peer, GT_MAX_RANKS);
    assert_refused_with(&original.totals.overall.slice_ns, 0);
    assert_refused_with(&original.threads.items[0].open_call, 5);
    assert_refused_with(&original.devices.items[0].name_text, 3);
    assert_refused_with(&original.process.host_text, 3);
    assert_refused_with(&original.process.rank, GT_MAX_RANKS);
}

static void a_table_that_claims_more_rows_than_there_are_bytes_is_refused(void **state)
{
    const uint64_t section[] = { 9, 1000, 0 };
    make_original(1, 5);
    encode();
    append_numbers(section, GT_COUNT(section));
    assert_false(decode(bytes.count));
}

static void damage_under_a_sound_checksum_never_yields_a_path_out_of_range(void **state)
{
    make_original(1, 5);
    encode();
    for (size_t bit = 0; bit < 8 * bytes.count; bit++) {
        bytes.items[bit / 8] ^= 1U << bit % 8;
        if (decode(bytes.count)) {
            assert_int_equal(decoded.totals.paths.count, decoded.names.paths.count);
            for (size_t id = 1; id < decoded.names.paths.count; id++)
                assert_in_range(decoded.names.paths.items[id].parent, 0, id - 1);
        }
        bytes.items[bit / 8] ^= 1U << bit % 8;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_and_extreme_snapshots_come_back_unchanged),
        cmocka_unit_test(a_section_from_a_later_release_is_skipped),
        cmocka_unit_test(a_field_from_a_later_release_is_skipped),
        cmocka_unit_test(paths_that_have_no_figures_yet_get_rows_of_zeros),
        cmocka_unit_test(an_index_just_out_of_range_is_refused),
        cmocka_unit_test(a_table_that_claims_more_rows_than_there_are_bytes_is_refused),
        cmocka_unit_test(damage_under_a_sound_checksum_never_yields_a_path_out_of_range),
    };
    return cmocka_run_group_tests(tests, NULL, release_all);
}
