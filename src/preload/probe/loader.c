/* Keeps addresses meaningful when the program unloads code. */
#include "preload/record/drain.h"

#include <dlfcn.h>
#include <errno.h>

GT_EXPORT int dlclose(void *handle)
{
    static _Atomic(gt_function) next;
    __typeof__(&dlclose) close_library =
        (__typeof__(close_library))gt_next_function(&next, "dlclose");
    if (!gt_is_recording())
        return close_library(handle);

    /* Samples are named from their addresses, so those that wait must be named now. */
    int saved_errno = errno;
    gt_drain();
    gt_modules_begin_unload();
    errno = saved_errno;
    int result = close_library(handle);
    saved_errno = errno;
    gt_modules_end_unload();
    errno = saved_errno;
    return result;
}
