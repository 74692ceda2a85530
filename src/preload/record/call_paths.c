#include "preload/record/call_paths.h"

#include <errno.h>

enum {
    /* A function that realigns the stack keeps its caller's stack pointer among its saved
     * registers. */
    SAVED_REGISTERS = 8,
    MAX_BRANCHES = 64,
    CHECKS_PER_FRAME = 2 + SAVED_REGISTERS,
};

static const uintptr_t never_changes;
static bool unwinds;

void gt_call_paths_start(bool unwind)
{
    unwinds = unwind;
    if (unwinds)
        gt_libunwind_load();
}

static size_t walk(struct gt_stack_frame *frames, const uintptr_t *hook_frame)
{
    frames[0] = gt_caller_of_hook(hook_frame);
    if (!unwinds)
        return 1;
    size_t count = gt_libunwind_walk(frames);
    if (count)
        return count;
    /* The stack may be a coroutine's, whose top is unknown. At a call the tables can be trusted. */
    for (count = 1; count < GT_MAX_DEPTH; count++) {
        frames[count] = frames[count - 1];
        if (!gt_tables_step(&frames[count], UINTPTR_MAX, NULL))
            break;
    }
    return count;
}

__attribute__((no_sanitize("address", "thread"))) static void add_check(struct gt_known_path *known,
                                                                        const uintptr_t *slot)
{
    known->checks[known->check_count++] = (struct gt_slot_check){ slot, *slot };
}

/*
 * A frame whose size varies (alloca, a variable-length or automatic array) is found through its
 * frame pointer. Without a check of that, a stale return address inside it could pass as live.
 */
__attribute__((no_sanitize("address", "thread"))) static void
add_frame_pointer_checks(struct gt_known_path *known, const struct gt_stack_frame *frame,
                         const struct gt_stack_frame *caller)
{
    if (GT_FRAME_STYLE == GT_BACK_CHAIN) {
        add_check(known, (const uintptr_t *)frame->registers.sp);
        return;
    }
    const uintptr_t *record = caller->fp_slot;
    if (!record || (uintptr_t)record != frame->registers.fp || !frame->fp_slot)
        return;
    add_check(known, frame->fp_slot);
    if (caller->ip_slot == record + 1)
        return;
    for (const uintptr_t *slot = record - SAVED_REGISTERS; slot < record; slot++)
        if ((uintptr_t)slot >= frame->registers.sp && *slot == caller->registers.sp)
            add_check(known, slot);
}

static struct gt_known_path *make_room(struct gt_path_cache *cache, size_t frames)
{
    size_t checks = frames * CHECKS_PER_FRAME + GT_CHECKS_AT_ONCE;
    size_t most = sizeof(struct gt_known_path) + checks * sizeof(struct gt_slot_check);
    uint32_t unload_count = gt_unload_count;
    if (cache->arena_used + most > sizeof cache->arena || cache->unload_count != unload_count) {
        gt_map_clear(&cache->known);
        cache->latest = NULL;
        cache->arena_used = 0;
        cache->unload_count = unload_count;
    }
    return (struct gt_known_path *)((char *)cache->arena + cache->arena_used);
}

static GT_COLD struct gt_known_path *unwind(struct gt_path_cache *cache, struct gt_call_site site,
                                            uint64_t key)
{
    int saved_errno = errno;
    gt_modules_refresh();
    const struct gt_stack_frame *frames = cache->frames;
    size_t walked = walk(cache->frames, site.hook_frame);
    struct gt_known_path *known = make_room(cache, walked);
    *known = (struct gt_known_path){ .callee = site.callee,
                                     .hook_frame = site.hook_frame,
                                     .mark = site.mark };

    size_t count = 0;
    for (; count < walked && frames[count].ip_slot; count++) {
        if (count > 0)
            add_frame_pointer_checks(known, &frames[count - 1], &frames[count]);
        add_check(known, frames[count].ip_slot);
        cache->addresses[count] = gt_frame_address(&frames[count]);
    }
    while (known->check_count % GT_CHECKS_AT_ONCE || known->check_count == 0)
        add_check(known, &never_changes);
    known->path = gt_intern_leaf((struct gt_path){
        .parent = gt_intern_frames(site.mark, cache->addresses, count, GT_QUOTA_CALL_FRAMES),
        .kind = site.callee->kind,
        .state = site.callee->state,
        .name = gt_intern_text(site.callee->name),
        .detail = site.callee->role,
    });
    gt_map_set(&cache->known, key, (uintptr_t)known);
    cache->arena_used += sizeof *known + known->check_count * sizeof known->checks[0];
    errno = saved_errno;
    return known;
}

/* Where a path differs from a known one, the differing value leads to the next one to try. */
__attribute__((no_sanitize("address", "thread"))) static struct gt_known_path *
find(struct gt_path_cache *cache, struct gt_call_site site)
{
    uint64_t key = ((uintptr_t)site.hook_frame << 20) +
                   (gt_saved_return_address(site.hook_frame) << 6) + (uintptr_t)site.callee +
                   (uint64_t)site.mark * UINT64_C(0x10000000003);
    bool is_current =
        cache->unload_count == atomic_load_explicit(&gt_unload_count, memory_order_relaxed);
    for (int branches = 0; is_current && branches < MAX_BRANCHES; branches++) {
        struct gt_known_path *known = (void *)(uintptr_t)gt_map_get(&cache->known, key);
        if (!known)
            break;
        if (!gt_is_same_site(known, site)) {
            key = gt_hash_pair(key, (uintptr_t)site.hook_frame);
            continue;
        }
        const struct gt_slot_check *failed = known->checks;
        const struct gt_slot_check *end = failed + known->check_count;
        while (failed < end && *failed->slot == failed->value)
            failed++;
        if (failed == end)
            return known;
        key = gt_hash_pair(key + (uintptr_t)failed->slot, *failed->slot);
    }
    return unwind(cache, site, key);
}

uint32_t gt_call_path_slow(struct gt_path_cache *cache, const struct gt_callee *callee,
                           const uintptr_t *hook_frame, uint32_t mark)
{
    struct gt_known_path *known = find(cache, (struct gt_call_site){ callee, hook_frame, mark });
    if (cache->latest)
        cache->latest->successor = known;
    cache->latest = known;
    return known->path;
}
