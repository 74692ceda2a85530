#include "common/base/hash.h"
#include "unit.h"

/* The expected values are those of the reference implementation, through python-xxhash. */
static void xxh64_matches_the_reference_at_each_kind_of_length(void **state)
{
    static const struct {
        size_t size;
        uint64_t unseeded;
        uint64_t seeded;
    } vectors[] = {
        { 0, 0xef46db3751d8e999, 0x7cc8df76db892f66 },
        { 1, 0x8a4127811b21e730, 0x5ea1176d843d0e62 },
        { 3, 0xb6e6c910c2fd373a, 0xccdedf7168f1e2e6 },
        { 4, 0x22eda2cf6af4c124, 0x5654b62041353066 },
        { 7, 0x34084d91a233a751, 0x28e0dd73193da92f },
        { 8, 0xc6f1803a5e0b3222, 0xa24db3f786c03b09 },
        { 15, 0x514c6f58d37ce6f1, 0xa4686a3b681b4a12 },
        { 31, 0x6ab1c40e29f50073, 0xd0fa7db36c4f5b1c },
        { 32, 0x5a0756fbe9ecd3d1, 0x5fccbec4e0bb8840 },
        { 33, 0xdc50cdc37bb9c183, 0x38d5f0020ada9eab },
        { 63, 0x10dd94885c71894a, 0xecf550d381d11026 },
        { 64, 0x90083da9cdb9d795, 0x7fa7e6156b722d26 },
        { 300, 0xe99d1b8a38d407dd, 0xcf0c9800a07d1611 },
    };
    uint8_t bytes[300];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(7 * i + 1);

    for (size_t i = 0; i < GT_COUNT(vectors); i++) {
        size_t size = vectors[i].size;
        assert_int_equal(gt_hash_bytes(bytes, size, 0), vectors[i].unseeded);
        assert_int_equal(gt_hash_bytes(bytes, size, 0xfedcba9876543210), vectors[i].seeded);
    }
}

static void text_is_hashed_without_its_terminator(void **state)
{
    assert_int_equal(gt_hash_text("gputrace", 0), 0xe490faa78b602819);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(xxh64_matches_the_reference_at_each_kind_of_length),
        cmocka_unit_test(text_is_hashed_without_its_terminator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
