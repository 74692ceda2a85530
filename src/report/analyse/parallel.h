/* Spreads work that is independent from rank to rank over the cores that the reporter may use. */
#pragma once

#include <stddef.h>

size_t gt_usable_cores(void);
/*
 * Calls work once for each index below count, in any order and on any thread, and returns when all
 * are done. work may use the pool of strings, but must leave notes and other ranks alone.
 */
void gt_in_parallel(size_t count, void (*work)(void *context, size_t index), void *context);
