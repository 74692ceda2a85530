/* What every wrapper does around the real call. Both keep errno. */
#pragma once

#include "preload/probe/mpi/procedure.h"

/* Returns false if the call is not to be recorded: MPI made it itself, or nothing is traced. */
bool gt_mpi_enter(struct gt_mpi_call *call, const struct gt_mpi_procedure *procedure,
                  gt_word *arguments, const void *hook_frame);
int gt_mpi_leave(struct gt_mpi_call *call, int result);
