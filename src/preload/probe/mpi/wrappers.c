/*
 * Makes the wrappers from procedures.def. Each procedure is exported as MPI_X and as PMPI_X:
 * Fortran bindings call one or the other with their arguments already converted, so they need no
 * wrappers of their own. Arguments go on as machine words to the next definition of the same name.
 */
#include "preload/probe/mpi/absent.h"
#include "preload/probe/mpi/intercept.h"

#include <errno.h>

#define CLASS(kind_, state_, role_)                                                                \
    .kind = GT_MPI_##kind_, .callee.state = GT_##state_, .callee.role = GT_ROLE_##role_

#define CLASS_PLAIN CLASS(PLAIN, COMMUNICATION, NONE)
#define CLASS_INIT CLASS(INIT, STARTUP, INIT)
#define CLASS_FINALIZE CLASS(FINALIZE, STARTUP, FINALIZE)
#define CLASS_SESSION_END CLASS(FINALIZE, STARTUP, NONE)
#define CLASS_ABORT CLASS(ABORT, COMMUNICATION, NONE)
#define CLASS_POINT_TO_POINT CLASS(POINT_TO_POINT, COMMUNICATION, POINT_TO_POINT)
#define CLASS_SEND CLASS(SEND, COMMUNICATION, POINT_TO_POINT)
#define CLASS_PROBE CLASS(PROBE, COMMUNICATION, PROBE)
#define CLASS_POLL CLASS(POLL, COMMUNICATION, NONE)
#define CLASS_COMPLETE CLASS(COMPLETE, COMMUNICATION, COMPLETION)
#define CLASS_START CLASS(START, COMMUNICATION, NONE)
#define CLASS_FREE_REQUEST CLASS(FREE_REQUEST, COMMUNICATION, NONE)
#define CLASS_ALL_TO_ALL CLASS(COLLECTIVE, COMMUNICATION, ALL_TO_ALL)
#define CLASS_ONE_TO_ALL CLASS(COLLECTIVE, COMMUNICATION, ONE_TO_ALL)
#define CLASS_ALL_TO_ONE CLASS(COLLECTIVE, COMMUNICATION, ALL_TO_ONE)
#define CLASS_SOME_TO_SOME CLASS(COLLECTIVE, COMMUNICATION, SOME_TO_SOME)
#define CLASS_NEIGHBOURS CLASS_SOME_TO_SOME, .is_neighbourly = true
#define CLASS_NEW_COMM CLASS(NEW_COMM, COMMUNICATION, ALL_TO_ALL)
#define CLASS_FREE_COMM CLASS(FREE_COMM, COMMUNICATION, NONE)
#define CLASS_ONE_SIDED CLASS(ONE_SIDED, COMMUNICATION, NONE)
#define CLASS_FILE CLASS(FILE, IO, NONE)

/* EACH_n(F, NONE) is F(0), ..., F(n - 1), or NONE when n is 0. */
#define EACH_0(F, NONE) NONE
#define EACH_1(F, NONE) F(0)
#define EACH_2(F, NONE) EACH_1(F, NONE), F(1)
#define EACH_3(F, NONE) EACH_2(F, NONE), F(2)
#define EACH_4(F, NONE) EACH_3(F, NONE), F(3)
#define EACH_5(F, NONE) EACH_4(F, NONE), F(4)
#define EACH_6(F, NONE) EACH_5(F, NONE), F(5)
#define EACH_7(F, NONE) EACH_6(F, NONE), F(6)
#define EACH_8(F, NONE) EACH_7(F, NONE), F(7)
#define EACH_9(F, NONE) EACH_8(F, NONE), F(8)
#define EACH_10(F, NONE) EACH_9(F, NONE), F(9)
#define EACH_11(F, NONE) EACH_10(F, NONE), F(10)
#define EACH_12(F, NONE) EACH_11(F, NONE), F(11)
#define EACH_13(F, NONE) EACH_12(F, NONE), F(12)

#define PARAMETER(i) gt_word argument##i
#define RECEIVED(i) argument##i
#define FORWARDED(i) arguments[i]

/* MPI_ERR_UNKNOWN or a neighbour of it, in every ABI. */
static const int missing_result = 14;

static GT_COLD gt_function resolve(_Atomic(gt_function) *next, const char *symbol)
{
    int saved_errno = errno;
    gt_function found = gt_mpi_find(symbol);
    atomic_store_explicit(next, found, memory_order_relaxed);
    if (!found) {
        gt_say("%s was called, but no loaded library defines it", symbol);
        gt_mpi_hide_absent();
    }
    errno = saved_errno;
    return found;
}

/* Calls that can be over in well under a microsecond are worth their own copy of the steps. */
#define IS_QUICK(procedure)                                                                        \
    (((procedure).kind >= GT_MPI_POINT_TO_POINT && (procedure).kind <= GT_MPI_COMPLETE) &&         \
     !(procedure).is_persistent && !(procedure).is_large)

#define WRAPPER(symbol, procedure, n)                                                              \
    GT_EXPORT int symbol(EACH_##n(PARAMETER, void));                                               \
    int symbol(EACH_##n(PARAMETER, void))                                                          \
    {                                                                                              \
        typedef int real_function(EACH_##n(PARAMETER, void));                                      \
        static _Atomic(gt_function) next;                                                          \
        gt_function real = atomic_load_explicit(&next, memory_order_relaxed);                      \
        if (gt_unlikely(!real) && !(real = resolve(&next, #symbol)))                               \
            return missing_result;                                                                 \
        gt_word arguments[] = { EACH_##n(RECEIVED, 0) };                                           \
        struct gt_mpi_call call;                                                                   \
        const void *frame = __builtin_frame_address(0);                                            \
        bool records = IS_QUICK(procedure)                                                         \
                           ? gt_mpi_enter(&call, &(procedure), arguments, frame)                   \
                           : gt_mpi_enter_any(&call, &(procedure), arguments, frame);              \
        int result = ((real_function *)real)(EACH_##n(FORWARDED, ));                               \
        if (!records)                                                                              \
            return result;                                                                         \
        return IS_QUICK(procedure) ? gt_mpi_leave(&call, &(procedure), result)                     \
                                   : gt_mpi_leave_any(&call, &(procedure), result);                \
    }

#define ROW(name_, n, ...) ROW_EXPANDED(name_, n, __VA_ARGS__, )
#define ROW_EXPANDED(name_, n, class, ...)                                                         \
    static const struct gt_mpi_procedure name_##_procedure = {                                     \
        .callee.name = "MPI_" #name_, .callee.kind = GT_PATH_MPI_CALL, CLASS_##class, __VA_ARGS__  \
    };                                                                                             \
    WRAPPER(MPI_##name_, name_##_procedure, n)                                                     \
    WRAPPER(PMPI_##name_, name_##_procedure, n)

/* A row leaves out the roles that its procedure does not have. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define CALL ROW
#define NEWER ROW
#include "preload/probe/mpi/procedures.def"
