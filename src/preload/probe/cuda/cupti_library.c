#include "preload/probe/cuda/cupti_library.h"

#include "common/base/cupti_search.h"
#include "preload/probe/cuda/other_tools.h"
#include "preload/probe/process.h"
#include "preload/record/facts.h"
#include "preload/record/names.h"
#include "preload/record/runtime.h"

#include <dlfcn.h>

struct gt_cupti gt_cupti;

/* What shows where the program's CUDA is, the surest first. NumPy sits beside NVIDIA's wheels. */
static const char *const neighbours[] = { "libcudart.so*", "libcublas.so* libnvrtc.so*",
                                          "libacchost.so* libnvomp.so* libcudafor*",
                                          "_multiarray_umath*" };

/* There can be only one CUPTI in a process. */
static void *open_cupti(int driver_version, struct gt_error *error)
{
    char loaded[PATH_MAX];
    void *library = gt_open_loaded_cupti();
    if (library)
        return library;
    for (size_t i = 0; i < GT_COUNT(neighbours) && !gt_find_loaded(neighbours[i], loaded); i++)
        continue;
    return gt_open_cupti(
        &(struct gt_cupti_search){ gt_process_config()->cupti, loaded, driver_version }, error);
}

#define FIND(name)                                                                                 \
    &&(gt_cupti.name = (__typeof__(gt_cupti.name))gt_find_function(library, #name)) != NULL

static bool find_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return library GT_DRIVER_QUERIES(FIND);
}

bool gt_cupti_load(struct gt_error *error)
{
    char path[PATH_MAX];
    int driver_version = 0;
    if (!find_driver())
        return gt_fail(error,
                       "the CUDA driver is too old; gputrace needs that of CUDA 11.8 or later");
    gt_cupti.cuDriverGetVersion(&driver_version);
    gt_facts_lock()->cuda.driver_version = (uint64_t)driver_version;
    gt_facts_unlock();
    void *library = open_cupti(driver_version, error);
    if (!library || !gt_vet_cupti(library, path, &gt_cupti.api_version, error))
        return false;
    gt_facts_lock()->cuda.cupti_text = gt_intern_text(path);
    gt_facts_unlock();
    return (true GT_CUPTI_FUNCTIONS(FIND)) ||
           gt_fail(error, "%s lacks functions that gputrace needs; set GPUTRACE_CUPTI to another",
                   path);
}

bool gt_cupti_check(CUptiResult result, const char *doing, struct gt_error *error)
{
    const char *name = "an unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return gt_blame_other_cuda_tool(error);
    gt_cupti.cuptiGetResultString(result, &name);
    return gt_fail(error,
                   "CUPTI could not %s (%s); set GPUTRACE_CUPTI to one that knows this GPU and is "
                   "no newer than the driver",
                   doing, name);
}
