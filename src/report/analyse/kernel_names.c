#include "report/analyse/kernel_names.h"

#include "common/base/map.h"
#include "report/analyse/spelling.h"
#include "report/analyse/strings.h"

#include <inttypes.h>
#include <regex.h>
#include <string.h>

/* Each pattern gives the routine, then its number. */
static const struct scheme {
    const char *pattern;
    const char *joint;
    enum gt_offload offload;
} schemes[] = {
    { "^([^$.]+)[$.0-9]*[$.]_omp_fn[$.]([0-9]+)$", " region ", GT_OFFLOAD_OPENACC }, /* GCC */
    { "^nvkernel_(.+)_F[0-9]+L([0-9]+)_[0-9]+_*$", ":", GT_OFFLOAD_OPENMP },         /* NVHPC */
    { "^(.+)_([0-9]+)_gpu(_+red)?$", ":", GT_OFFLOAD_OPENACC },                      /* NVHPC */
    { "^__omp_offloading_[0-9a-f]+_[0-9a-f]+_(.+)_l([0-9]+)(_[0-9]+)?$", ":",
      GT_OFFLOAD_OPENMP }, /* LLVM */
};

struct directive {
    const struct scheme *scheme; /* NULL for a CUDA kernel */
    const char *routine;
    const char *number;
};

/* Every rank asks again, and demangling a Thrust kernel is slow. */
static struct gt_map spelt;

static const char *part(const char *symbol, regmatch_t match)
{
    return gt_substring(symbol + match.rm_so, (size_t)(match.rm_eo - match.rm_so));
}

static struct directive parse(const char *symbol)
{
    static regex_t compiled[GT_COUNT(schemes)];
    static bool is_compiled;
    for (size_t i = 0; !is_compiled && i < GT_COUNT(schemes); i++)
        regcomp(&compiled[i], schemes[i].pattern, REG_EXTENDED);
    is_compiled = true;
    regmatch_t matches[3];
    for (size_t i = 0; i < GT_COUNT(schemes); i++)
        if (regexec(&compiled[i], symbol, GT_COUNT(matches), matches, 0) == 0)
            return (struct directive){ &schemes[i], gt_spell_fortran(part(symbol, matches[1]), ""),
                                       part(symbol, matches[2]) };
    return (struct directive){ 0 };
}

const char *gt_spell_kernel(const char *symbol)
{
    symbol = gt_string(symbol[0] ? symbol : "(other kernels)");
    if (!gt_map_get(&spelt, (uintptr_t)symbol)) {
        struct directive directive = parse(symbol);
        const char *name =
            directive.scheme
                ? gt_stringf("%s%s%s%s", directive.routine, directive.scheme->joint,
                             directive.number, gt_ends_with(symbol, "_red") ? " reduction" : "")
                : gt_spell_cuda_kernel(symbol);
        gt_map_set(&spelt, (uintptr_t)symbol, (uintptr_t)name);
    }
    return (const char *)(uintptr_t)gt_map_get(&spelt, (uintptr_t)symbol);
}

void gt_locate_kernel(const char *symbol, uint64_t line)
{
    if (line && strstr(gt_spell_kernel(symbol), schemes[0].joint) &&
        parse(symbol).scheme == schemes)
        gt_map_set(&spelt, (uintptr_t)gt_string(symbol),
                   (uintptr_t)gt_stringf("%s:%" PRIu64, parse(symbol).routine, line));
}

enum gt_offload gt_offload_of_kernel(const char *symbol)
{
    const struct scheme *scheme = parse(symbol).scheme;
    return scheme ? scheme->offload : GT_OFFLOAD_CUDA;
}
