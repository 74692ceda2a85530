/*
 * Measures a call's datatypes after it returns, although another thread may have freed them
 * meanwhile. Asking MPI about a dead handle would abort the job.
 */
#pragma once

#include "preload/probe/mpi/abi.h"

int64_t gt_type_size(gt_word type);
int64_t gt_type_true_extent(gt_word type);
