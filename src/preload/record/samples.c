#include "preload/record/samples.h"

#include "common/base/clock.h"
#include "preload/record/modules.h"

enum field {
    TIME,
    WEIGHT,
    MARK,
    DEPTH,
    ADDRESSES,
};

static _Atomic uint64_t lost_samples;
_Atomic bool gt_sampling_was_stopped;

static uintptr_t *word(struct gt_samples *samples, uint32_t position)
{
    return &samples->words[position % GT_SAMPLE_WORDS];
}

bool gt_samples_add(struct gt_samples *samples, const struct gt_sample *sample)
{
    uint32_t head = atomic_load_explicit(&samples->head, memory_order_relaxed);
    uint32_t used = head - atomic_load_explicit(&samples->tail, memory_order_acquire);
    if (used + ADDRESSES + GT_MAX_DEPTH > GT_SAMPLE_WORDS) {
        atomic_fetch_add_explicit(&lost_samples, sample->weight, memory_order_relaxed);
        return true;
    }
    struct gt_stack_frame frame = { .registers = sample->registers, .was_interrupted = true };
    uint32_t depth = 0;
    do
        *word(samples, head + ADDRESSES + depth++) = gt_frame_address(&frame);
    while (depth < GT_MAX_DEPTH && sample->stack_top &&
           gt_tables_step(&frame, sample->stack_top, depth > 1 ? &samples->rules : NULL));

    *word(samples, head + TIME) = gt_ticks();
    *word(samples, head + WEIGHT) = sample->weight;
    *word(samples, head + MARK) = sample->mark;
    *word(samples, head + DEPTH) = depth;
    atomic_store_explicit(&samples->head, head + ADDRESSES + depth, memory_order_release);
    /* A walk that ends in unknown code may have met a library that was loaded just now. */
    return used > GT_SAMPLE_WORDS / 2 || !gt_module_at(gt_frame_address(&frame));
}

bool gt_samples_take(struct gt_samples *samples, struct gt_event *event)
{
    uint32_t tail = atomic_load_explicit(&samples->tail, memory_order_relaxed);
    if (tail == atomic_load_explicit(&samples->head, memory_order_acquire))
        return false;
    uintptr_t addresses[GT_MAX_DEPTH];
    uint32_t depth = (uint32_t)*word(samples, tail + DEPTH);
    for (uint32_t i = 0; i < depth; i++)
        addresses[i] = *word(samples, tail + ADDRESSES + i);

    uint32_t mark = (uint32_t)*word(samples, tail + MARK);
    *event = (struct gt_event){
        .kind = GT_EVENT_SAMPLE,
        .start = *word(samples, tail + TIME),
        .path = gt_intern_frames(mark, addresses, depth, GT_QUOTA_SAMPLE_FRAMES),
        .details.count = (uint32_t)*word(samples, tail + WEIGHT),
    };
    atomic_store_explicit(&samples->tail, tail + ADDRESSES + depth, memory_order_release);
    return true;
}

uint64_t gt_lost_samples(void)
{
    return atomic_load_explicit(&lost_samples, memory_order_relaxed);
}
