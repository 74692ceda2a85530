/* A thread's samples, on their way from its signal handler to the drain. */
#pragma once

#include "common/format/event.h"
#include "preload/record/unwind/unwind.h"

#include <stdatomic.h>

enum {
    GT_SAMPLE_WORDS = 1 << 13
};

/* Each sample is its time, its weight, its mark, its depth, and then that many addresses. */
struct gt_samples {
    _Atomic uint32_t head;
    _Atomic uint32_t tail;
    struct gt_rule_cache rules; /* for return addresses, which repeat */
    uintptr_t words[GT_SAMPLE_WORDS];
};

struct gt_sample {
    struct gt_registers registers;
    uintptr_t stack_top; /* 0 keeps only the innermost address */
    uint32_t weight;
    uint32_t mark;
};

/* Safe in a signal handler. Returns whether the drain should run soon. */
bool gt_samples_add(struct gt_samples *samples, const struct gt_sample *sample);
/* Takes the oldest sample as an event with its time in ticks, or returns false. */
bool gt_samples_take(struct gt_samples *samples, struct gt_event *event);

uint64_t gt_lost_samples(void);
extern _Atomic bool gt_sampling_was_stopped;
