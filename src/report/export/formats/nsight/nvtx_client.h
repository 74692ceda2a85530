/*
 * The few calls of NVTX 3 that submit finished events, bound straight to the tool that nsys
 * injects. NVTX's headers have them only from CUDA 13 on, and a laptop has no headers at all.
 */
#pragma once

#include "common/base/text.h"

enum {
    GT_NVTX_THIS_THREAD = 22, /* a scope */

    GT_NVTX_INT64 = 17,
    GT_NVTX_UINT64 = 18,
    GT_NVTX_COLOUR = 69,
    GT_NVTX_SCOPE = 70,
    GT_NVTX_REGISTERED_STRING = 80,

    GT_NVTX_MESSAGE = 1 << 10,
    GT_NVTX_BEGIN_TIME = 2 << 10 | 1 << 12,
    GT_NVTX_END_TIME = 2 << 10 | 2 << 12,
};

struct gt_nvtx_field {
    uint64_t flags;
    uint64_t type;
    const char *name;
    const char *description;
    uint64_t array_length;
    uint64_t offset;
    const void *semantics;
    const void *reserved;
};

/* For a field's semantics: its clock is CLOCK_MONOTONIC_RAW. nsys 2025.3 silently drops others. */
extern const void *const gt_nvtx_raw_clock;

/* Fails if no tool is attached, or one that takes no finished events. */
bool gt_nvtx_connect(struct gt_error *error);
void gt_nvtx_name_thread(const char *name);
/* Strings and schemas hold in one domain only. */
void *gt_nvtx_domain(const char *name);
uint64_t gt_nvtx_string(void *domain, const char *text);
/* The layout of a finished range, which belongs to the thread that submits it. */
uint64_t gt_nvtx_schema(void *domain, const struct gt_nvtx_field *fields, size_t count,
                        size_t size);
void gt_nvtx_submit(void *domain, uint64_t schema, const void *payload, size_t size);
