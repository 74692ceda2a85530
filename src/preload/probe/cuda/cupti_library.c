#include "preload/probe/cuda/cupti_library.h"

#include "common/base/files.h"
#include "preload/record/runtime.h"

#include <dlfcn.h>

enum {
    OLDEST_MAJOR = 11,
    NEWEST_MAJOR = CUDA_VERSION / 1000 > 13 ? CUDA_VERSION / 1000 : 13,
};

struct gt_cupti gt_cupti;

static void *open_file(const char *folder, const char *below, int major)
{
    char path[PATH_MAX];
    /* CUDA 11 names its CUPTI by the minor version too; its last release is the one that works. */
    if (!gt_format(path, sizeof path, "%s%slibcupti.so.%d%s", folder, below, major,
                   major == 11 ? ".8" : ""))
        return NULL;
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void *open_in_toolkit(const char *root, int major)
{
    static const char *const layouts[] = { "/lib64/", "/lib/", "/extras/CUPTI/lib64/",
                                           "/cuda_cupti/lib/", "/../cuda_cupti/lib/" };
    void *library = NULL;
    for (size_t i = 0; root && root[0] == '/' && !library && i < GT_COUNT(layouts); i++)
        library = open_file(root, layouts[i], major);
    return library;
}

static void *open_version(int major)
{
    char toolkit[PATH_MAX];
    gt_find_loaded("libcudart.so* libcublas.so*", toolkit);
    gt_parent_path(toolkit);
    gt_parent_path(toolkit);
    const char *const roots[] = { toolkit, getenv("CUDA_HOME"), getenv("CUDA_PATH"),
                                  GT_BUILD_CUDA_HOME, "/usr/local/cuda" };
    void *library = open_file("", "", major);
    for (size_t i = 0; !library && i < GT_COUNT(roots); i++)
        library = open_in_toolkit(roots[i], major);
    return library;
}

/* There can be only one CUPTI in a process. An older one suits a newer driver, but not so the
 * reverse. */
static void *open_cupti(void)
{
    char loaded[PATH_MAX];
    if (gt_find_loaded("libcupti.so* libcupti-*", loaded))
        return dlopen(loaded, RTLD_NOW | RTLD_NOLOAD);
    int version = 0;
    gt_cupti.driver_version(&version);
    void *library = NULL;
    for (int major = version ? version / 1000 : NEWEST_MAJOR; !library && major >= OLDEST_MAJOR;
         major--)
        library = open_version(major);
    return library;
}

#define FIND(library, member, symbol)                                                              \
    ((gt_cupti.member = (__typeof__(gt_cupti.member))gt_find_function(library, symbol)) != NULL)

static bool find_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return driver && FIND(driver, driver_version, "cuDriverGetVersion") &&
           FIND(driver, current_device, "cuCtxGetDevice") &&
           FIND(driver, device_name, "cuDeviceGetName") &&
           FIND(driver, device_uuid, "cuDeviceGetUuid_v2") &&
           FIND(driver, is_capturing, "cuStreamIsCapturing");
}

bool gt_cupti_load(struct gt_error *error)
{
    if (!find_driver())
        return gt_fail(error, "the CUDA driver is older than 11.6");
    void *library = open_cupti();
    dlerror();
    if (!library)
        return gt_fail(error, "libcupti.so was not found; set CUDA_HOME, or add its folder to "
                              "LD_LIBRARY_PATH");
#define FIND_CUPTI(name) &&FIND(library, name, #name)
    return (true GT_CUPTI_FUNCTIONS(FIND_CUPTI)) ||
           gt_fail(error, "this libcupti.so is older than 11.6; set CUDA_HOME to a newer toolkit");
}

bool gt_cupti_check(CUptiResult result, const char *doing, struct gt_error *error)
{
    const char *name = "an unknown error";
    if (result == CUPTI_SUCCESS)
        return true;
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return gt_fail(error, "another profiler or a debugger is using CUPTI");
    gt_cupti.cuptiGetResultString(result, &name);
    return gt_fail(error, "CUPTI could not %s (%s); use a CUPTI no newer than the driver", doing,
                   name);
}
