/* Turns linker symbols into short names, as the source spells them. All results are gt_strings. */
#pragma once

#include "common/base/macros.h"

/* Demangles, and drops parameters, long template arguments and the suffixes of compiler clones. */
const char *gt_spell_symbol(const char *symbol);
const char *gt_spell_cuda_kernel(const char *symbol);

/*
 * For a symbol of a binary that holds Fortran: takes off the module's name and the trailing
 * underscore. NVHPC joins a module and a routine with one underscore, so modules lists its
 * modules' names, separated by spaces. Any other symbol is spelt as by gt_spell_symbol.
 */
const char *gt_spell_fortran(const char *symbol, const char *modules);
/* Kokkos names a kernel that has no label by the mangled type of its lambda or functor. */
const char *gt_spell_mark(const char *name);
