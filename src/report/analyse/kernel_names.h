/* Kernels as their author knows them: by function, or for a directive by routine and line. */
#pragma once

#include "common/format/snapshot.h"

/* "spmv<double>", or "add:21" for the directive on line 21 of add. */
const char *gt_spell_kernel(const char *symbol);
/* GCC leaves the line out of the symbol, but that of the launch is the directive's. */
void gt_locate_kernel(const char *symbol, uint64_t line);
/* Which directives made a kernel. GCC's names do not tell OpenMP from OpenACC. */
enum gt_offload gt_offload_of_kernel(const char *symbol);
