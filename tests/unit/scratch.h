/* A temporary file for a test to write, damage and read. */
#pragma once

#include "common/base/vec.h"

#include <limits.h>

struct scratch {
    char path[PATH_MAX];
    int fd;
};

extern struct scratch scratch;

int scratch_set_up(void **state);
int scratch_tear_down(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_set_up, scratch_tear_down)

uint64_t scratch_size(void);
void scratch_append(const void *bytes, size_t size);
void scratch_cut(uint64_t size);
/* Flipping it again repairs it. */
void scratch_flip_bit(uint64_t bit);
