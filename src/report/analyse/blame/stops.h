/* Where the ranks of a killed, hung or running job were last seen, and who waits for whom. */
#pragma once

#include "report/analyse/findings/finding.h"

/* Ranks in one call at one place. Strings are gt_strings. */
struct gt_stop {
    gt_rank_numbers ranks;
    const char *call; /* NULL outside MPI and CUDA */
    const char *where;
    uint32_t phase;
    uint64_t least_ns;       /* how long all of them have been in the call */
    gt_rank_numbers awaited; /* empty if they wait for nobody, or it is not known for whom */
};

/* Ranks of which each waits for the next, and the last for the first. */
struct gt_deadlock {
    gt_rank_numbers cycle; /* empty if there is none */
    const char *text;
    const char *advice;
};
