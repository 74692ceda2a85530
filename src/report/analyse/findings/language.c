/* What the program is written in. */
#include "report/analyse/findings/rule.h"
#include "report/analyse/kernel_names.h"

#include <string.h>

static bool has_module(const struct gt_rank *rank, const char *patterns)
{
    GT_EACH (module, &rank->data.names.modules)
        if (gt_matches(gt_base_name(gt_text_of(rank, module->file_text)), patterns))
            return true;
    return false;
}

enum gt_language gt_language_at(const struct gt_rank *rank, size_t path)
{
    const struct gt_place *place = &rank->paths.items[path].place;
    const char *extension = place->function ? strrchr(place->file, '.') : NULL;
    if (extension)
        return gt_matches(extension, ".f* .F* .cuf .CUF") ? GT_LANGUAGE_FORTRAN : GT_LANGUAGE_C;
    if (has_module(rank, "libpython* python python2* python3*"))
        return GT_LANGUAGE_PYTHON;
    bool is_fortran = has_module(rank, "libgfortran* libifcore* libnvf.* libpgf90* libflang* "
                                       "libmpi_mpifh* libmpifort* libmpichfort*");
    return is_fortran ? GT_LANGUAGE_FORTRAN : GT_LANGUAGE_C;
}

enum gt_offload gt_offload_of(const struct gt_rank *rank)
{
    GT_EACH (code, &rank->data.device_code)
        if (code->offload == GT_OFFLOAD_OPENACC || code->offload == GT_OFFLOAD_OPENMP)
            return (enum gt_offload)code->offload;
    GT_EACH (path, &rank->data.names.paths)
        if (path->kind == GT_PATH_KERNEL &&
            gt_offload_of_kernel(gt_text_of(rank, path->name)) != GT_OFFLOAD_CUDA)
            return gt_offload_of_kernel(gt_text_of(rank, path->name));
    return has_module(rank, "libacc*") ? GT_OFFLOAD_OPENACC : GT_OFFLOAD_CUDA;
}

const char *gt_directive(const struct gt_rank *rank, size_t path, const char *name)
{
    enum gt_offload offload = gt_offload_of(rank);
    if (offload == GT_OFFLOAD_CUDA)
        return NULL;
    return gt_stringf("%s%s %s",
                      gt_language_at(rank, path) == GT_LANGUAGE_FORTRAN ? "!$" : "#pragma ",
                      offload == GT_OFFLOAD_OPENACC ? "acc" : "omp target", name);
}
