/*
 * Calls that reach us but are not the program's. A PMPI tool that is preloaded ahead of us
 * forwards the program's calls, but also makes its own; and MPI may call itself from a procedure
 * that we do not wrap. Either kind is made from inside a different MPI procedure.
 */
#pragma once

#include "preload/probe/mpi/procedure.h"

enum gt_verdict {
    GT_UNJUDGED,
    GT_PROGRAMS_CALL,
    GT_FOREIGN_CALL,
};

extern _Atomic uint8_t gt_verdicts[GT_MAX_ROWS]; /* by path */

void gt_find_foreign_callers(void);
/* Keeps errno. */
GT_COLD enum gt_verdict gt_judge_call(uint32_t path, const struct gt_mpi_procedure *procedure,
                                      const void *hook_frame);

GT_INLINE bool gt_is_foreign_call(uint32_t path, const struct gt_mpi_procedure *procedure,
                                  const void *hook_frame)
{
    enum gt_verdict verdict = atomic_load_explicit(&gt_verdicts[path], memory_order_relaxed);
    if (gt_likely(verdict == GT_PROGRAMS_CALL))
        return false;
    return verdict == GT_FOREIGN_CALL ||
           gt_judge_call(path, procedure, hook_frame) == GT_FOREIGN_CALL;
}
