#include "common/base/cupti_search.h"

#include "common/base/files.h"
#include "common/base/search_path.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

enum {
    OLDEST_RELEASE = 11080,
    OLDEST_API = 18,
};

/* From the folder of a library of CUDA's: in a toolkit, the HPC SDK, or Python's wheels. */
static const char beside_library[] =
    "{.,../extras/CUPTI/lib64,../../../extras/CUPTI/lib64,"
    "../../cuda/*/extras/CUPTI/lib64,../../cuda_cupti/lib,../../nvidia/{cu1?,cuda_cupti}/lib}";
static const char below_root[] =
    "{.,lib64,lib,targets/*/lib,extras/CUPTI/lib64,cuda/*/extras/CUPTI/lib64,"
    "lib/python3*/site-packages/nvidia/{cu1?,cuda_cupti}/lib}";
static const char *const root_variables[] = { "CUDA_HOME", "CUDA_PATH", "NVHPC_ROOT", "VIRTUAL_ENV",
                                              "CONDA_PREFIX" };
static const char *const usual_roots[] = { GT_BUILD_CUDA_HOME, "/usr/local/cuda",
                                           "/usr/local/cuda-*", "/opt/nvidia/hpc_sdk/*/*" };

struct attempt {
    int driver_major;
    void *library;
    struct gt_error *error; /* why the last one that was found would not do */
};

/* The name has the major release, and the minor too before CUDA 12. Longer names are the year's. */
static int release_of(const char *path)
{
    char *rest;
    long major = strtol(gt_base_name(path) + strlen("libcupti.so."), &rest, 10);
    return major > 99 ? 0
                      : (int)(major * 1000 + (*rest == '.' ? strtol(rest + 1, NULL, 10) * 10 : 0));
}

static void try_file(struct attempt *attempt, const char *path)
{
    attempt->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!attempt->library)
        gt_fail(attempt->error, "%s; set GPUTRACE_CUPTI to a libcupti.so that loads", dlerror());
}

/* An older CUPTI suits a newer driver, but not so the reverse. */
static void try_release(struct attempt *attempt, const char *path)
{
    int release = release_of(path);
    if (release / 1000 > attempt->driver_major)
        gt_fail(attempt->error,
                "%s is too new for this driver; set GPUTRACE_CUPTI to the libcupti.so of CUDA %d",
                path, attempt->driver_major);
    else if (release >= OLDEST_RELEASE)
        try_file(attempt, path);
    else if (release)
        gt_fail(attempt->error,
                "%s is too old; set GPUTRACE_CUPTI to the libcupti.so of CUDA 11.8 or later", path);
}

/* With an owner, only that user's files are taken: ../.. may be writable by anyone. */
static void try_folders(struct attempt *attempt, const char *start, const char *choices,
                        const struct stat *owner)
{
    char pattern[PATH_MAX];
    glob_t found = { 0 };
    if (attempt->library || !start || start[0] != '/' ||
        !gt_format(pattern, sizeof pattern, "%s/%s/libcupti.so.*", start, choices))
        return;
    glob(pattern, GLOB_BRACE, NULL, &found);
    for (size_t i = found.gl_pathc; i > 0 && !attempt->library; i--) {
        struct stat status;
        if (!owner ||
            (lstat(found.gl_pathv[i - 1], &status) == 0 && status.st_uid == owner->st_uid))
            try_release(attempt, found.gl_pathv[i - 1]);
    }
    globfree(&found);
}

static void try_neighbour(struct attempt *attempt, const char *neighbour)
{
    char folder[PATH_MAX];
    struct stat owner;
    if (!realpath(neighbour, folder) || stat(folder, &owner) != 0)
        return;
    gt_parent_path(folder);
    try_folders(attempt, folder, beside_library, &owner);
}

/* Where the loader would look, less the working directory. */
static void try_absolute_loader_path(struct attempt *attempt)
{
    char *rest = NULL;
    char *entries = strchr(gt_absolute_search_path(), '/');
    for (char *entry = entries ? strtok_r(entries, ":", &rest) : NULL; entry;
         entry = strtok_r(NULL, ":", &rest))
        try_folders(attempt, entry, ".", NULL);
    try_folders(attempt, "/usr", "{lib64,lib/*-linux-gnu}", NULL);
}

static void try_loader_path(struct attempt *attempt)
{
    if (gt_search_path_is_relative()) {
        try_absolute_loader_path(attempt);
        return;
    }
    for (int major = attempt->driver_major; !attempt->library && major >= OLDEST_RELEASE / 1000;
         major--) {
        char name[32];
        gt_format(name, sizeof name, "libcupti.so.%d%s", major, major == 11 ? ".8" : "");
        attempt->library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
        dlerror();
    }
}

static void try_setting(struct attempt *attempt, const char *setting)
{
    char path[PATH_MAX];
    struct stat status;
    gt_fail(attempt->error, "GPUTRACE_CUPTI=%s holds no libcupti.so; name that file or its toolkit",
            setting);
    if (!realpath(setting, path) || stat(path, &status) != 0)
        return;
    if (S_ISDIR(status.st_mode))
        try_folders(attempt, path, below_root, NULL);
    else
        try_file(attempt, path);
}

void *gt_open_cupti(const struct gt_cupti_search *search, struct gt_error *error)
{
    struct attempt attempt = { search->driver_version / 1000, NULL, error };
    if (!gt_same(search->setting, "auto")) {
        try_setting(&attempt, search->setting);
        return attempt.library;
    }
    gt_fail(error, "libcupti.so was not found; set CUDA_HOME to a CUDA toolkit, or GPUTRACE_CUPTI "
                   "to that file");
    try_neighbour(&attempt, search->neighbour);
    try_loader_path(&attempt);
    for (size_t i = 0; i < GT_COUNT(root_variables); i++)
        try_folders(&attempt, getenv(root_variables[i]), below_root, NULL);
    for (size_t i = 0; i < GT_COUNT(usual_roots); i++)
        try_folders(&attempt, usual_roots[i], below_root, NULL);
    return attempt.library;
}

bool gt_vet_cupti(void *library, char path[PATH_MAX], uint32_t *api_version, struct gt_error *error)
{
    struct link_map *map = NULL;
    union {
        void *address;
        int (*call)(uint32_t *version);
    } get_version = { dlsym(library, "cuptiGetVersion") };
    dlerror();
    dlinfo(library, RTLD_DI_LINKMAP, &map);
    if (!map || !realpath(map->l_name, path))
        path[0] = '\0';
    if (!get_version.address)
        return gt_fail(error, "%s is not CUPTI; set GPUTRACE_CUPTI to a libcupti.so", path);
    *api_version = 0;
    get_version.call(api_version);
    return *api_version >= OLDEST_API ||
           gt_fail(error,
                   "%s is too old; set GPUTRACE_CUPTI to the libcupti.so of CUDA 11.8 or later",
                   path);
}
