/*
 * What `gputrace export` hands to the copy of itself that runs under `nsys profile`: a file of
 * these, rank after rank. A string or a row comes before its first use.
 */
#pragma once

#include "report/analyse/run.h"

#include <stdio.h>

enum gt_spool_kind {
    GT_SPOOL_PLAIN,
    GT_SPOOL_NUMBERED,   /* values: the number */
    GT_SPOOL_BYTES,      /* bytes */
    GT_SPOOL_COLLECTIVE, /* bytes sent and received */
    GT_SPOOL_MESSAGE,    /* bytes sent and received, and the peer */
    GT_SPOOL_KERNEL,     /* blocks, threads in each, and registers */
    GT_SPOOL_POLLS,      /* calls */
    GT_SPOOL_RANGE_KINDS,
    /* These are followed by their text, and name is its length. Strings and rows count from 1. */
    GT_SPOOL_STRING = GT_SPOOL_RANGE_KINDS,
    GT_SPOOL_ROW,
    GT_SPOOL_RANK,
};

/* A range is also the payload that NVTX is given, with the times and both ids translated. */
struct gt_spooled {
    uint64_t start_ns; /* from the window's start */
    uint64_t end_ns;
    uint64_t row;
    uint64_t name;
    uint64_t values[3];
    uint32_t colour;
    uint32_t kind;
};

/* Returns the number of ranges. */
uint64_t gt_spool(FILE *file, const struct gt_run *run, uint64_t from_ns, uint64_t to_ns);
/* Submits the ranges as if they began now, and stays alive until the last has ended. */
bool gt_replay_spool(const char *path, struct gt_error *error);
