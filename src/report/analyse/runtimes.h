/* Tells the program's own frames from those of libc, MPI, CUDA and language runtimes. */
#pragma once

#include "report/analyse/binary.h"

/* By its file's name. Such a module is never opened. */
bool gt_is_runtime_module(const char *file);
bool gt_is_openmp_module(const char *file);
/* A runtime's function that is compiled or linked into the program. */
bool gt_is_runtime_place(const struct gt_place *place);
/* An entry to the statically linked CUDA runtime: the nameless frames inside it are its own. */
bool gt_is_cuda_entry(const struct gt_place *place);
