/*
 * Names the frames of a run. What has been resolved is saved in the run's folder, which then
 * reads the same after a rebuild or on another machine.
 */
#pragma once

#include "report/analyse/binary.h"
#include "report/analyse/run.h"

#define GT_SYMBOLS_FILE "symbols"

struct gt_symbols {
    struct gt_run *run;
    gt_places places;
    struct gt_map known;    /* module and address to first place << 16 | count */
    struct gt_map binaries; /* module to an open binary, or to 1 if it cannot be used */
    gt_bytes saved;         /* the file's contents, and then what is new */
    bool has_news;
};

struct gt_place_list {
    const struct gt_place *items; /* outermost first; valid until the next look-up */
    size_t count;
};

void gt_symbols_open(struct gt_symbols *symbols, struct gt_run *run);
struct gt_place_list gt_symbols_find(struct gt_symbols *symbols, const struct gt_rank *rank,
                                     const struct gt_path *frame);
/* Saves what is new, if the folder can be written. */
void gt_symbols_close(struct gt_symbols *symbols);
