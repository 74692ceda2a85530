#include "preload/probe/mpi/foreign.h"

#include "common/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

_Atomic uint8_t gt_verdicts[GT_MAX_ROWS];

static const struct gt_loaded_module *first_tool;
static const struct gt_loaded_module *mpi_library;

void gt_find_foreign_callers(void)
{
    gt_modules_refresh();
    first_tool = gt_module_at((uintptr_t)gt_find_function(RTLD_DEFAULT, "MPI_Finalize"));
    mpi_library = gt_module_at((uintptr_t)gt_pmpi.Comm_size);
}

/* The MPI procedure that the address is in, as "MPI_X", or NULL. */
static const char *procedure_at(uintptr_t address)
{
    Dl_info info;
    if (!dladdr((const void *)address, &info) || !info.dli_sname)
        return NULL;
    const char *name = info.dli_sname + (info.dli_sname[0] == 'P');
    /* Fortran's names are in one case throughout, and lead to the C procedure of the same name. */
    return gt_starts_with(name, "MPI_") && strpbrk(name, "abcdefghijklmnopqrstuvwxyz") ? name
                                                                                       : NULL;
}

static bool is_inside_other_procedure(const struct gt_mpi_procedure *procedure,
                                      const uintptr_t *hook_frame)
{
    struct gt_stack_frame frame = gt_caller_of_hook(hook_frame);
    const struct gt_loaded_module *module = gt_module_at(gt_frame_address(&frame));
    const char *outermost = NULL;
    if (!module || (module != first_tool && module != mpi_library))
        return false;
    do {
        const char *name = procedure_at(gt_frame_address(&frame));
        outermost = name ? name : outermost;
    } while (gt_tables_step(&frame, UINTPTR_MAX, NULL) &&
             gt_module_at(gt_frame_address(&frame)) == module);
    return outermost && !gt_same(outermost, procedure->callee.name);
}

enum gt_verdict gt_judge_call(uint32_t path, const struct gt_mpi_procedure *procedure,
                              const void *hook_frame)
{
    int saved_errno = errno;
    /*
     * Tools turn MPI_Init into MPI_Init_thread. A path with no frames may stand for many callers.
     */
    bool is_foreign = procedure->callee.state != GT_STARTUP && procedure->kind != GT_MPI_ABORT &&
                      gt_path(gt_path(path)->parent)->kind == GT_PATH_FRAME &&
                      is_inside_other_procedure(procedure, hook_frame);
    gt_verdicts[path] = is_foreign ? GT_FOREIGN_CALL : GT_PROGRAMS_CALL;
    errno = saved_errno;
    return gt_verdicts[path];
}
