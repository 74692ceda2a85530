/*
 * The code that is loaded, in a list of our own: the loader's needs a lock that a signal handler
 * must not take.
 */
#pragma once

#include "preload/record/names.h"

#include <stdatomic.h>

struct gt_loaded_module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias; /* what the loader added to the addresses in the file */
    const uint8_t *unwind_index;
    uint64_t identity;
    uint32_t id;
    uint32_t seen_in_scan;
    _Atomic bool is_loaded;
};

/* Changes whenever code is unloaded, after which an address may mean something else. */
extern _Atomic uint32_t gt_unload_count;

/*
 * Around an unload. Until it is over, another thread may load other code at an address that our
 * list still gives to the old, whose unwind tables are gone.
 */
void gt_modules_begin_unload(void);
void gt_modules_end_unload(void);
bool gt_modules_may_be_stale(void);

/* Safe in a signal handler. Returns NULL for code loaded since the last refresh. */
const struct gt_loaded_module *gt_module_at(uintptr_t address);
void gt_modules_refresh(void);

/* Held across fork, so that the child does not inherit the loader's lock from a thread of ours. */
void gt_modules_lock(void);
void gt_modules_unlock(void);

/* The path of these code addresses, innermost first, under parent. Ours are left out. */
uint32_t gt_intern_frames(uint32_t parent, const uintptr_t *addresses, size_t count,
                          enum gt_quota quota);
