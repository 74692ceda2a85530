#include "preload/probe/cuda/work_paths.h"

#include "common/base/text.h"
#include "preload/record/names.h"

#include <string.h>

enum {
    MAX_REMEMBERED = 1 << 15
};

static struct gt_path work_path(uint32_t parent, enum gt_path_kind kind, const char *name,
                                uint32_t flags)
{
    struct gt_path path = { parent, kind, kind == GT_PATH_COPY ? GT_TRANSFER : GT_GPU_COMPUTE,
                            gt_intern_text(name), flags };
    /* These kernels spin while they wait for their peers. A mangled name has a length in front. */
    if ((flags & GT_WORK_OF_MPI) ||
        gt_matches(name + strspn(name, "_ZN0123456789"), "nccl* nvshmem*"))
        path.state = GT_COMMUNICATION;
    return path;
}

static uint32_t remember(struct gt_map *paths, uint64_t key, uint32_t path)
{
    if (paths->count >= MAX_REMEMBERED)
        gt_map_clear(paths);
    gt_map_set(paths, key, path);
    return path;
}

uint32_t gt_record_path(uint32_t parent, enum gt_path_kind kind, const char *name, uint32_t flags)
{
    static struct gt_map paths;
    uint64_t key = gt_hash_text(name, (uint64_t)parent << 32 | flags << 8 | kind);
    uint32_t path = (uint32_t)gt_map_get(&paths, key);
    return path ? path
                : remember(&paths, key, gt_intern_leaf(work_path(parent, kind, name, flags)));
}

/* NCCL and NVSHMEM copy as well as launch, and only the stack tells whose a copy is. */
static bool is_called_by_communication_library(uint32_t call)
{
    for (const struct gt_path *path = gt_path((uint32_t)gt_path(call)->parent);
         path->kind == GT_PATH_FRAME; path = gt_path((uint32_t)path->parent)) {
        if (gt_matches(gt_base_name(gt_module_file(path->name)), "libnccl* libnvshmem*"))
            return true;
    }
    return false;
}

uint32_t gt_launch_path(struct gt_thread *thread, uint32_t call, enum gt_path_kind kind,
                        const char *name, uint32_t flags)
{
    uint64_t key = gt_hash_pair((uintptr_t)name, (uint64_t)flags << 32 | call);
    uint32_t path = (uint32_t)gt_map_get(&thread->launch_paths, key);
    if (gt_likely(path))
        return path;
    if (is_called_by_communication_library(call))
        flags = GT_WORK_OF_MPI;
    return remember(&thread->launch_paths, key,
                    gt_intern_leaf(work_path(call, kind, name ? name : "", flags)));
}

uint32_t gt_nested_call_path(struct gt_thread *thread, const struct gt_callee *callee)
{
    uint64_t key = gt_hash_pair((uintptr_t)callee, thread->open_call);
    uint32_t path = (uint32_t)gt_map_get(&thread->launch_paths, key);
    if (gt_likely(path))
        return path;
    struct gt_path nested = { thread->open_call, callee->kind, callee->state,
                              gt_intern_text(callee->name), callee->role };
    return remember(&thread->launch_paths, key, gt_intern_leaf(nested));
}

bool gt_is_first_launch(struct gt_thread *thread, const char *name, uint32_t context)
{
    uint64_t key = gt_hash_pair(~(uintptr_t)name, context);
    return !gt_map_get(&thread->launch_paths, key) && remember(&thread->launch_paths, key, true);
}
