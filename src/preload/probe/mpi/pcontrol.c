/* MPI_Pcontrol speaks to the profiler, so it is not recorded. It is variadic, so it has no row. */
#include "preload/probe/mpi/abi.h"
#include "preload/probe/process.h"
#include "preload/record/drain.h"

#include <errno.h>
#include <stdarg.h>

typedef int pcontrol_function(int level, ...);

/* Other tools take a region's name or number after the level, so those words go on to them. */
static int control(_Atomic(gt_function) *next, const char *symbol, int level, va_list more)
{
    int saved_errno = errno;
    gt_word first = va_arg(more, gt_word);
    gt_word second = va_arg(more, gt_word);
    gt_word third = va_arg(more, gt_word);
    gt_process_wake();
    if (level == 0 || level == 1)
        gt_switch_window(level);
    if (!*next)
        *next = gt_mpi_find(symbol);
    errno = saved_errno;
    pcontrol_function *real = (pcontrol_function *)*next;
    return real ? real(level, first, second, third) : 0;
}

#define WRAPPER(symbol)                                                                            \
    GT_EXPORT pcontrol_function symbol;                                                            \
    int symbol(int level, ...)                                                                     \
    {                                                                                              \
        static _Atomic(gt_function) next;                                                          \
        va_list more;                                                                              \
        va_start(more, level);                                                                     \
        int result = control(&next, #symbol, level, more);                                         \
        va_end(more);                                                                              \
        return result;                                                                             \
    }

WRAPPER(MPI_Pcontrol)
WRAPPER(PMPI_Pcontrol)
