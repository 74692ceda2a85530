/* How a kernel was launched, and how that is packed into the details of its event. */
#pragma once

#include "common/format/event.h"

struct gt_kernel_shape {
    uint32_t grid[3];
    uint32_t block[3];
    uint32_t registers;    /* of each thread */
    uint64_t shared_bytes; /* of each block, static and dynamic */
};

/* CUDA's limits on each dimension leave room for all of them. */
static inline void gt_set_shape(struct gt_details *details, struct gt_kernel_shape shape)
{
    details->received =
        shape.grid[0] | (uint64_t)shape.grid[1] << 32 | (uint64_t)shape.grid[2] << 48;
    details->tag = (int32_t)(shape.block[0] | shape.block[1] << 11 | shape.block[2] << 22);
    details->size_class = (uint16_t)shape.registers;
    details->sent = shape.shared_bytes;
}

static inline struct gt_kernel_shape gt_unpack_shape(uint64_t grid, uint32_t block,
                                                     uint32_t registers, uint64_t shared_bytes)
{
    return (
        struct gt_kernel_shape){ { (uint32_t)grid, (uint16_t)(grid >> 32), (uint16_t)(grid >> 48) },
                                 { block & 0x7ff, block >> 11 & 0x7ff, block >> 22 },
                                 registers,
                                 shared_bytes };
}

/* All zero where the shape was not kept. */
static inline struct gt_kernel_shape gt_shape_of(const struct gt_details *details)
{
    return gt_unpack_shape(details->received, (uint32_t)details->tag, details->size_class,
                           details->sent);
}

static inline uint64_t gt_volume(const uint32_t sides[3])
{
    return (uint64_t)sides[0] * sides[1] * sides[2];
}
