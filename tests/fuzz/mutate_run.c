/* Changes one number of a run and leaves the rest well formed, as changing bytes seldom does. */
#include "parts.h"

#include "common/base/hash.h"
#include "common/format/snapshot.h"
#include "common/format/varint.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

static uint64_t state;

static uint64_t below(uint64_t limit)
{
    state = gt_hash_pair(state, 1);
    return limit ? state % limit : 0;
}

static uint64_t in_place_of(uint64_t value)
{
    uint64_t power = UINT64_C(1) << below(64);
    const uint64_t choices[] = { 0,         below(20),     below(200),
                                 value + 1, value - 1,     value * 2,
                                 power - 1, value ^ power, UINT64_MAX - below(3) };
    return choices[below(GT_COUNT(choices))];
}

#define ROWS(vec)                                                                                  \
    {                                                                                              \
        (uint64_t *)(vec).items, (vec).count *GT_ITEM_SIZE(&(vec))                                 \
    }

static void change_field(struct gt_snapshot *snapshot)
{
    const struct {
        uint64_t *fields;
        size_t size;
    } tables[] = {
        { (uint64_t *)&snapshot->process, sizeof snapshot->process },
        { (uint64_t *)&snapshot->totals.overall, sizeof snapshot->totals.overall },
        { (uint64_t *)&snapshot->cuda, sizeof snapshot->cuda },
        ROWS(snapshot->names.paths),
        ROWS(snapshot->totals.paths),
        ROWS(snapshot->totals.waits),
        ROWS(snapshot->totals.messages),
        ROWS(snapshot->totals.slices),
        ROWS(snapshot->threads),
        ROWS(snapshot->devices),
        ROWS(snapshot->totals.work),
        ROWS(snapshot->totals.remarks),
    };
    size_t table = below(GT_COUNT(tables));
    if (!tables[table].size)
        return;
    uint64_t *field = &tables[table].fields[below(tables[table].size / sizeof(uint64_t))];
    *field = in_place_of(*field);
}

static bool change_snapshot(const struct part *part, gt_bytes *changed)
{
    struct gt_snapshot snapshot = { 0 };
    bool is_sound = gt_snapshot_decode(part->bytes, part->size, &snapshot);
    if (is_sound) {
        change_field(&snapshot);
        gt_snapshot_encode(&snapshot, changed);
    }
    gt_snapshot_release(&snapshot);
    return is_sound;
}

/* Events are mostly varints, so whatever follows a byte below 0x80 is likely to be one. */
static void change_varint(const struct part *part, gt_bytes *changed)
{
    size_t start = below(part->size);
    while (start > 0 && part->bytes[start - 1] >= 0x80)
        start--;
    struct gt_cursor rest = { part->bytes + start, part->bytes + part->size, false };
    gt_vec_append(changed, part->bytes, start);
    gt_append_varint(changed, in_place_of(gt_get_varint(&rest)));
    gt_vec_append(changed, rest.at, (size_t)(rest.end - rest.at));
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    state = seed;
    struct part chosen = { 0 };
    uint64_t seen = 0;
    for (struct part part = { .bytes = bytes }; next_part(&part, bytes + size);)
        if (below(++seen) == 0)
            chosen = part;
    if (!chosen.size || below(4) == 0)
        return LLVMFuzzerMutate(bytes, size, capacity);

    gt_bytes changed = { 0 };
    const uint8_t *after = chosen.bytes + chosen.size;
    gt_vec_append(&changed, bytes, (size_t)(chosen.bytes - bytes));
    if (chosen.kind != 'S' || !change_snapshot(&chosen, &changed))
        change_varint(&chosen, &changed);
    gt_vec_append(&changed, after, (size_t)(bytes + size - after));
    size = gt_min(changed.count, capacity);
    memcpy(bytes, changed.items, size);
    gt_vec_release(&changed);
    return size;
}
