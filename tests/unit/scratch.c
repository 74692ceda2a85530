#include "scratch.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "unit.h"

#include <unistd.h>

struct scratch scratch;

int scratch_set_up(void **state)
{
    (void)state;
    const char *folder = getenv("TMPDIR");
    gt_format(scratch.path, sizeof scratch.path, "%s/gputrace-test-XXXXXX",
              folder ? folder : "/tmp");
    scratch.fd = mkstemp(scratch.path);
    return scratch.fd < 0;
}

int scratch_tear_down(void **state)
{
    (void)state;
    close(scratch.fd);
    return unlink(scratch.path);
}

uint64_t scratch_size(void)
{
    return (uint64_t)lseek(scratch.fd, 0, SEEK_END);
}

void scratch_append(const void *bytes, size_t size)
{
    assert_true(gt_write_at(scratch.fd, bytes, size, scratch_size()));
}

void scratch_cut(uint64_t size)
{
    assert_int_equal(ftruncate(scratch.fd, (off_t)size), 0);
}

void scratch_flip_bit(uint64_t bit)
{
    uint8_t byte = 0;
    assert_int_equal(gt_read_at(scratch.fd, &byte, 1, bit / 8), 1);
    byte ^= 1U << bit % 8;
    assert_true(gt_write_at(scratch.fd, &byte, 1, bit / 8));
}
