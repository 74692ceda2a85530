/* What a run loses time to, and what to change. Strings are gt_strings. */
#pragma once

#include "common/base/vec.h"

typedef GT_VEC(uint64_t) gt_rank_numbers;

/* Seconds of one path that a finding's cause explains. */
struct gt_blame {
    uint32_t rank; /* an index into the run's ranks */
    uint32_t path;
    uint64_t ns;
    bool is_wait;
};

struct gt_finding {
    const char *id;
    uint64_t cost_ns;      /* the mean over ranks */
    uint64_t expected_ns;  /* the run's length without the cause, or 0 if it was not predicted */
    bool is_note;          /* has no cost, and is shown whenever it holds */
    gt_rank_numbers ranks; /* those at fault, by ascending number */
    const char *where;     /* "pcg2.f:412", else a function or a marked phase, else "" */
    const char *function;  /* the program's own innermost, or NULL */
    uint32_t phase;        /* the innermost marked phase or function, or the root */
    const char *text;      /* the evidence; this and the advice are whole sentences */
    const char *advice;
    GT_VEC(struct gt_blame) blamed;
};
