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

/* hook_frame is __builtin_frame_address(0) in the hook. */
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
    struct gt_known_path *successor; /* the path that came next, last time */
    size_t check_count;              /* a multiple of GT_CHECKS_AT_ONCE, and not 0 */
    struct gt_slot_check checks[];
};

enum {
    GT_PATH_CACHE_BYTES = 2 << 20,
    GT_CHECKS_AT_ONCE = 4,
};

/* One for each thread. A zeroed one is empty. */
struct gt_path_cache {
    struct gt_map known; /* to addresses in the arena */
    struct gt_known_path *latest;
    uint32_t unload_count;
    size_t arena_used;
    struct gt_stack_frame frames[GT_MAX_DEPTH];
    uintptr_t addresses[GT_MAX_DEPTH];
    uintptr_t arena[GT_PATH_CACHE_BYTES / sizeof(uintptr_t)];
};

/* Without unwinding, a path has only the function that made the call. */
void gt_call_paths_start(bool unwind);

/* Looks among all known paths, and unwinds if it is none of them. Keeps errno. */
uint32_t gt_call_path_slow(struct gt_path_cache *cache, const struct gt_callee *callee,
                           const uintptr_t *hook_frame, uint32_t mark);

/*
 * Checks run from the innermost frame out and stop at the first that fails, so each slot that is
 * read belongs to a live frame, even if another coroutine's stack has been freed since.
 */
__attribute__((no_sanitize("address", "thread"))) static inline bool
gt_passes_checks(const struct gt_known_path *known)
{
    const struct gt_slot_check *check = known->checks;
    const struct gt_slot_check *end = check + known->check_count;
    do {
        if (gt_unlikely(*check[0].slot != check[0].value) ||
            gt_unlikely(*check[1].slot != check[1].value) ||
            gt_unlikely(*check[2].slot != check[2].value) ||
            gt_unlikely(*check[3].slot != check[3].value))
            return false;
        check += GT_CHECKS_AT_ONCE;
    } while (check != end);
    return true;
}

GT_INLINE bool gt_is_same_site(const struct gt_known_path *known, struct gt_call_site site)
{
    return gt_likely(known->hook_frame == site.hook_frame) &&
           gt_likely(known->callee == site.callee) && gt_likely(known->mark == site.mark);
}

/* Solvers loop, so the path is most often the one that followed the previous call last time. */
GT_INLINE uint32_t gt_call_path(struct gt_path_cache *cache, struct gt_call_site site)
{
    struct gt_known_path *expected = gt_likely(cache->latest) ? cache->latest->successor : NULL;
    if (gt_unlikely(!expected) || gt_unlikely(!gt_is_same_site(expected, site)) ||
        gt_unlikely(cache->unload_count !=
                    atomic_load_explicit(&gt_unload_count, memory_order_relaxed)) ||
        gt_unlikely(!gt_passes_checks(expected)))
        return gt_call_path_slow(cache, site.callee, site.hook_frame, site.mark);
    cache->latest = expected;
    return expected->path;
}
