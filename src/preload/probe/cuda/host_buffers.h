/* What copies do with host memory: upload the same contents again, or carry MPI's messages. */
#pragma once

#include "preload/probe/cuda/cupti_library.h"

/* Has MPI calls say which buffers they use. */
void gt_watch_mpi_buffers(void);

/* How a copy call's parameters are laid out. */
enum gt_copy_form {
    GT_COPY_UNREAD,
    GT_COPY_UP,
    GT_COPY_DOWN,
    GT_COPY_EITHER_WAY,
    GT_COPY_ROWS,
};

/*
 * Returns GT_WORK_REPEATED and GT_WORK_STAGED, as they hold for a copy that path is about to make.
 */
uint32_t gt_inspect_copy(enum gt_copy_form form, const CUpti_CallbackData *call, uint32_t path);
