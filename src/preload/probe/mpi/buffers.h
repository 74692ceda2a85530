/* Where the buffers of MPI calls are, once the process uses CUDA. */
#pragma once

#include "common/base/macros.h"

#include <stdatomic.h>

struct gt_mpi_call;

enum gt_memory {
    GT_HOST_MEMORY,
    GT_DEVICE_MEMORY,
    GT_MANAGED_MEMORY,
};

enum gt_buffer_use {
    GT_BUFFER_SENDS,
    GT_BUFFER_RECEIVES,
    GT_BUFFER_REDUCES, /* a few numbers, which the host most likely needs anyway */
};

/* Set by the CUDA probe. It hears of each buffer, and says where it is. */
extern _Atomic(enum gt_memory (*)(uintptr_t address, enum gt_buffer_use use)) gt_on_mpi_buffer;

/* For a call that succeeded and whose event is filled in, while gt_on_mpi_buffer is set. */
GT_COLD void gt_note_buffers(const struct gt_mpi_call *call);
/* After MPI has started: asks whether it takes device buffers. */
void gt_note_mpi_cuda_support(void);
