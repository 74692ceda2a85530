/*
 * A thread's open phases. Each belongs to a domain and nests within it; domains may overlap, and
 * a range that can end on any thread is a domain of its own. All of these keep errno.
 */
#pragma once

#include "common/base/map.h"

#include <stdatomic.h>

enum {
    GT_MAX_MARK_DEPTH = 64,
    GT_MAX_MARK_NAME = 255,
    GT_RECENT_MARKS = 128,
};

/* Set in the domain of a range that does not nest. */
#define GT_RANGE_DOMAIN (UINT64_C(1) << 63)

struct gt_open_mark {
    _Atomic uint64_t domain;
    _Atomic uint64_t ended_at; /* ticks, set by another thread */
    uint32_t path;             /* its parent's, if there was no room for its own */
    uint16_t level;            /* among those of its domain */
    bool has_own_path;
};

/* A phase that was begun, and that spares the next one of the same name a look-up. */
struct gt_recent_mark {
    uint32_t parent;
    uint32_t path; /* 0 in an unused one */
    int32_t number;
    uint16_t flags;
    bool is_library;
    char text[49];
};

struct gt_marks {
    _Atomic size_t depth;
    size_t too_deep; /* nesting phases begun past the greatest depth, and not yet ended */
    _Atomic bool some_ended_elsewhere;
    struct gt_map known;    /* parent and name to path */
    uint32_t last_crossing; /* twice the path of the latest begin or end, plus 1 for an end */
    struct gt_open_mark open[GT_MAX_MARK_DEPTH];
    struct gt_recent_mark recent[GT_RECENT_MARKS]; /* by the crossing that came before */
};

struct gt_thread;

/* Both return the phase's depth within its domain, from 0, or -1 if there is no such phase. */
int gt_mark_begin(const char *text, uint64_t domain, bool is_library);
int gt_mark_end(uint64_t domain);
/* Ends the one phase of this domain, whichever thread began it. */
void gt_mark_end_anywhere(uint64_t domain);

/* For the thread itself: closes what other threads ended, or everything. */
void gt_marks_catch_up(struct gt_thread *thread);
void gt_marks_end_all(struct gt_thread *thread);
