#include "preload/probe/mpi/lost_errors.h"

#include "common/base/text.h"
#include "preload/probe/mpi/procedure.h"

#include <string.h>

/* Open MPI's table of how to test and wait has this many entries. */
enum {
    TABLE_ENTRIES = 8
};

typedef int wait_function(size_t count, void *requests, char *statuses);

static wait_function *real_wait_all;

/* Many stand-ins are in the thread's scratch space, and a lone one is in the wrapper's frame. */
static bool are_stand_ins(const char *statuses)
{
    const struct gt_thread *thread = gt_current_thread;
    if (!thread || !thread->open_call ||
        !gt_same(gt_names.strings.items[gt_path(thread->open_call)->name], "MPI_Waitall"))
        return false;
    return statuses == (const char *)thread->scratch.items ||
           ((uintptr_t)statuses > (uintptr_t)__builtin_frame_address(0) &&
            gt_is_inside_call(thread, statuses));
}

/* A failed request stays, so waiting again as the program asked gives the answer it would get. */
static int wait_all(size_t count, void *requests, char *statuses)
{
    int result = real_wait_all(count, requests, statuses);
    if (gt_likely(result == GT_MPI_SUCCESS) || !statuses || !are_stand_ins(statuses))
        return result;
    result = real_wait_all(count, requests, NULL);
    /* The length follows the public fields. What failed in silence still has no bytes. */
    const size_t length_at = sizeof(struct gt_status_fields);
    for (; result == GT_MPI_SUCCESS && count > 0; count--, statuses += gt_abi.status_size)
        if (gt_status_fields(statuses)->error)
            memset(statuses + length_at, 0, gt_abi.status_size - length_at);
    return result;
}

/* The error handler runs inside MPI_Waitall, so the wrapper would be too late. */
void gt_keep_errors_of_waitall_as_they_are(void)
{
    wait_function **table = (wait_function **)gt_mpi_find_object("ompi_request_functions");
    real_wait_all = (wait_function *)gt_mpi_find("ompi_request_default_wait_all");
    for (int entry = 0; table && real_wait_all && entry < TABLE_ENTRIES; entry++)
        if (table[entry] == real_wait_all)
            table[entry] = wait_all;
}
