/*
 * Finds the path of a call without unwinding, nearly always. A path that has been unwound is kept
 * with the stack slots that decided it: each return address, and each frame pointer in use. If
 * those slots hold the same values, an unwinder would take the same steps, so the path is right.
 */
#pragma once

#include "common/base/hash.h"
#include "common/base/map.h"
#include "preload/record/modules.h"
#include "preload/record/unwind/unwind.h"

/* An MPI or CUDA procedure. Its address is its identity. */
struct gt_callee {
    const char *name;
    uint8_t kind; /* enum gt_path_kind */
    uint8_t state;
    uint8_t role;
};

/* hook_frame is __builtin_frame_address(0) in the hook: the caller's frame pointer, then its ip. */
struct gt_call_site {
    const struct gt_callee *callee;
    const uintptr_t *hook_frame;
    uint32_t mark;
};

struct gt_slot_check {
    const uintptr_t *slot;
    uintptr_t value;
};

struct gt_known_path {
    const struct gt_callee *callee;
    const uintptr_t *hook_frame;
    uint32_t mark;
    uint32_t path;
    size_t check_count;
    struct gt_slot_check checks[];
};

enum {
    GT_PATH_CACHE_BYTES = 2 << 20,
    GT_MAX_BRANCHES = 64,
};

/* One for each thread. A zeroed one is empty. */
struct gt_path_cache {
    struct gt_map known; /* to addresses in the arena */
    uint32_t unload_count;
    size_t arena_used;
    struct gt_stack_frame frames[GT_MAX_DEPTH];
    uintptr_t addresses[GT_MAX_DEPTH];
    uintptr_t arena[GT_PATH_CACHE_BYTES / sizeof(uintptr_t)];
};

/* Without unwinding, a path has only the function that made the call. */
void gt_call_paths_start(bool unwind);

/* Unwinds, and keeps the result under key. Keeps errno. */
GT_COLD uint32_t gt_call_path_slow(struct gt_path_cache *cache, struct gt_call_site site,
                                   uint64_t key);

/*
 * Checks run from the innermost frame out and stop at the first that fails, so each slot that is
 * read belongs to a live frame, even if another coroutine's stack has been freed since.
 */
__attribute__((no_sanitize("address", "thread"))) static inline size_t
gt_passed_checks(const struct gt_known_path *known, uintptr_t *mismatch)
{
    const struct gt_slot_check *check = known->checks;
    const struct gt_slot_check *end = check + known->check_count;
#pragma GCC unroll 4
    for (; check < end; check++) {
        *mismatch = *check->slot;
        if (gt_unlikely(*mismatch != check->value))
            break;
    }
    return (size_t)(check - known->checks);
}

GT_INLINE uint32_t gt_call_path(struct gt_path_cache *cache, struct gt_call_site site)
{
    uint64_t key = ((uintptr_t)site.hook_frame << 20) + (site.hook_frame[1] << 6) +
                   (uintptr_t)site.callee + (uint64_t)site.mark * UINT64_C(0x10000000003);
    if (gt_unlikely(cache->unload_count !=
                    atomic_load_explicit(&gt_unload_count, memory_order_relaxed)))
        return gt_call_path_slow(cache, site, key);

    /* Where a path differs from a known one, the differing value leads to the next to try. */
    for (int branches = 0; branches < GT_MAX_BRANCHES; branches++) {
        const struct gt_known_path *known = (const void *)(uintptr_t)gt_map_get(&cache->known, key);
        if (gt_unlikely(!known))
            break;
        uintptr_t mismatch = (uintptr_t)site.hook_frame;
        size_t passed = 0;
        if (gt_likely(known->hook_frame == site.hook_frame && known->callee == site.callee &&
                      known->mark == site.mark)) {
            passed = gt_passed_checks(known, &mismatch);
            if (gt_likely(passed == known->check_count))
                return known->path;
        }
        key = gt_hash_pair(key + passed, mismatch);
    }
    return gt_call_path_slow(cache, site, key);
}
