/*
 * The rank's strings, modules and tree of paths. Any thread may add to them, though not from a
 * signal handler. Entries never move, so one whose id is known can be read without the lock.
 */
#pragma once

#include "common/format/snapshot.h"

enum {
    GT_MAX_NAME = 4096
};

/* Each kind of path has its own room, so that none can crowd out another. */
enum gt_quota {
    GT_QUOTA_MARKS,
    GT_QUOTA_CALL_FRAMES,
    GT_QUOTA_SAMPLE_FRAMES,
    GT_QUOTA_LEAVES,
    GT_QUOTA_ROOT_LEAVES,
    GT_QUOTA_COUNT,
};

extern struct gt_names gt_names;

bool gt_names_start(void);

/* Returns 0, the empty string, when there is no room. */
uint32_t gt_intern_text(const char *text);
uint32_t gt_intern_module(struct gt_module module);
/* Returns the parent when the quota is used up. */
uint32_t gt_intern_path(struct gt_path path, enum gt_quota quota);
/* The same for a mark. A name that gets no path takes no room among the strings either. */
uint32_t gt_intern_mark(struct gt_path path, const char *name);
/* For a call or GPU work, whose count must not be lost: without room it goes under the root. */
uint32_t gt_intern_leaf(struct gt_path path);

/* How often a path had no room. */
void gt_count_merged_path(void);
uint64_t gt_merged_paths(void);

/* Holds the tables still, to copy them out. */
void gt_names_lock(void);
void gt_names_unlock(void);

static inline const struct gt_path *gt_path(uint32_t id)
{
    return &gt_names.paths.items[id];
}

static inline const char *gt_module_file(uint64_t id)
{
    return gt_names.strings.items[gt_names.modules.items[id].file_text];
}
