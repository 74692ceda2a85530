#include "preload/probe/cuda/other_tools.h"

#include "common/base/files.h"
#include "preload/probe/process.h"
#include "preload/record/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    CUPTI_NOT_INITIALIZED = 15
};

static _Atomic(void (*)(void)) stop_tracing;

static const char *injected_tool(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    return path && *path && !gt_starts_with(gt_base_name(path), "libgputrace.") ? gt_base_name(path)
                                                                                : NULL;
}

void gt_withdraw_cuda_injection(void)
{
    if (!injected_tool())
        unsetenv("CUDA_INJECTION64_PATH");
}

bool gt_is_preloaded_with_cuda_tool(void)
{
    char path[PATH_MAX];
    return gt_find_loaded("libTreeLauncherTarget* libcuda-injection* libsanitizer-collection*",
                          path);
}

static bool is_under_debugger(void)
{
    char path[64];
    char parent[64];
    gt_format(path, sizeof path, "/proc/%d/comm", (int)getppid());
    gt_read_line(path, parent, sizeof parent);
    return gt_starts_with(parent, "cuda-gdb");
}

static const char *other_tool(void)
{
    static const struct {
        const char *libraries, *name;
    } tools[] = {
        { "libToolsInjection*", "Nsight Systems" },
        { "libcuda-injection* libInterceptorInjectionTarget*", "Nsight Compute" },
        { "libsanitizer-collection*", "Compute Sanitizer" },
        { "libaccprof*", "NVHPC's profiler (NVCOMPILER_ACC_TIME)" },
        { "libtorch_cpu*", "PyTorch's profiler" },
    };
    char path[PATH_MAX];
    const char *injected = injected_tool();
    if (is_under_debugger())
        return "cuda-gdb";
    for (size_t i = 0; i < GT_COUNT(tools); i++)
        if (injected ? gt_matches(injected, tools[i].libraries)
                     : gt_find_loaded(tools[i].libraries, path))
            return tools[i].name;
    return injected ? "the tool in CUDA_INJECTION64_PATH" : "another profiler or a debugger";
}

bool gt_blame_other_cuda_tool(struct gt_error *error)
{
    return gt_fail(error, "%s has CUDA; run without it to see the GPU here", other_tool());
}

static void warn_of_nvhpc_profiler(void)
{
    static const char *const variables[] = { "NVCOMPILER_ACC_TIME", "NV_ACC_TIME", "PGI_ACC_TIME" };
    char path[PATH_MAX];
    for (size_t i = 0; i < GT_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value && !gt_same(value, "0") &&
            gt_find_loaded("libacchost* libaccapi*", path)) {
            gt_say(
                "%s makes the OpenACC runtime compete for CUPTI and wait for each kernel; unset it",
                variables[i]);
            return;
        }
    }
}

void gt_note_other_cuda_tools(void)
{
    struct gt_error error;
    /* The driver loads one tool, and none under its debugger, so it will never call us. */
    bool is_taken = injected_tool() || gt_is_preloaded_with_cuda_tool() || is_under_debugger();
    if (is_taken && !gt_blame_other_cuda_tool(&error))
        gt_process_cannot_trace_cuda(error.message);
    if (gt_process_speaks_for_job())
        warn_of_nvhpc_profiler();
}

void *gt_open_loaded_cupti(void)
{
    char path[PATH_MAX];
    return gt_find_loaded("libcupti.so* libcupti-*", path) ? dlopen(path, RTLD_NOW | RTLD_NOLOAD)
                                                           : NULL;
}

void gt_on_cupti_wanted(void (*stop)(void))
{
    stop_tracing = stop;
}

/* Python loads CUPTI out of RTLD_NEXT's sight. */
static int give_way_and_call(const char *name, void *first, void *second, void *third, void *fourth)
{
    int saved_errno = errno;
    struct gt_error error;
    void (*stop)(void) = atomic_exchange(&stop_tracing, NULL);
    if (stop) {
        stop();
        gt_fail(&error,
                "%s has CUDA from the moment that it started; run without it to see the rest",
                other_tool());
        gt_process_cannot_trace_cuda(error.message);
    }
    gt_function next = gt_find_function(RTLD_NEXT, name);
    void *library = next ? NULL : gt_open_loaded_cupti();
    if (library)
        next = gt_find_function(library, name);
    errno = saved_errno;
    return next ? ((int (*)(void *, void *, void *, void *))next)(first, second, third, fourth)
                : CUPTI_NOT_INITIALIZED;
}

/* A client's first call is one of these. Without them it would be refused, or take our buffers. */
#define HOOK(name)                                                                                 \
    GT_EXPORT int name(void *first, void *second, void *third, void *fourth);                      \
    int name(void *first, void *second, void *third, void *fourth)                                 \
    {                                                                                              \
        return give_way_and_call(#name, first, second, third, fourth);                             \
    }

HOOK(cuptiSubscribe)
HOOK(cuptiSubscribe_v2)
HOOK(cuptiActivityRegisterCallbacks)
HOOK(cuptiActivityRegisterTimestampCallback)
