#include "preload/record/names.h"

#include "common/base/hash.h"
#include "common/base/map.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MAX_STRINGS = 1 << 15,
    MAX_STRING_BYTES = 4 << 20,
    MAX_MODULES = 1 << 12,
};

static const size_t quotas[GT_QUOTA_COUNT] = {
    [GT_QUOTA_MARKS] = 4096,   [GT_QUOTA_CALL_FRAMES] = 12288, [GT_QUOTA_SAMPLE_FRAMES] = 24576,
    [GT_QUOTA_LEAVES] = 12288, [GT_QUOTA_ROOT_LEAVES] = 8192,
};

struct gt_names gt_names;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gt_map text_ids;
static struct gt_map module_ids;
static struct gt_map path_ids;
static size_t string_bytes;
static size_t used[GT_QUOTA_COUNT];
static _Atomic uint64_t merged_paths;

bool gt_names_start(void)
{
    static char empty[] = "";
    size_t paths = 1;
    for (int quota = 0; quota < GT_QUOTA_COUNT; quota++)
        paths += quotas[quota];
    /* Reserved whole, so that nothing moves. Pages that are never touched cost nothing. */
    return gt_vec_reserve(&gt_names.strings, (size_t)MAX_STRINGS) &&
           gt_vec_reserve(&gt_names.modules, (size_t)MAX_MODULES) &&
           gt_vec_reserve(&gt_names.paths, paths) && gt_vec_add(&gt_names.strings, empty) &&
           gt_vec_resize(&gt_names.modules, 1) &&
           gt_vec_add(&gt_names.paths, ((struct gt_path){ .state = GT_HOST_COMPUTE }));
}

void gt_names_lock(void)
{
    pthread_mutex_lock(&lock);
}

void gt_names_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static uint32_t add_text(uint64_t key, const char *text, size_t length)
{
    if (gt_names.strings.count == MAX_STRINGS || string_bytes + length > MAX_STRING_BYTES)
        return 0;
    char *copy = strndup(text, length);
    if (!copy || !gt_map_set(&text_ids, key, gt_names.strings.count)) {
        free(copy);
        return 0;
    }
    string_bytes += length;
    gt_names.strings.items[gt_names.strings.count] = copy;
    return (uint32_t)gt_names.strings.count++;
}

uint32_t gt_intern_text(const char *text)
{
    size_t length = strnlen(text, GT_MAX_NAME);
    uint64_t key = gt_hash_bytes(text, length, 0);
    gt_names_lock();
    uint32_t id = (uint32_t)gt_map_get(&text_ids, key);
    if (!id && length)
        id = add_text(key, text, length);
    gt_names_unlock();
    return id;
}

uint32_t gt_intern_module(struct gt_module module)
{
    uint64_t key = gt_hash_bytes(&module, sizeof module, 0);
    gt_names_lock();
    size_t id = gt_map_get(&module_ids, key);
    if (!id && gt_names.modules.count < MAX_MODULES &&
        gt_map_set(&module_ids, key, gt_names.modules.count)) {
        id = gt_names.modules.count++;
        gt_names.modules.items[id] = module;
    }
    gt_names_unlock();
    return (uint32_t)id;
}

/* Returns 0 when there is no room. */
static uint32_t find_or_add_path(struct gt_path path, enum gt_quota quota)
{
    uint64_t key = gt_hash_bytes(&path, sizeof path, 0);
    gt_names_lock();
    size_t id = gt_map_get(&path_ids, key);
    if (!id && used[quota] < quotas[quota] && gt_map_set(&path_ids, key, gt_names.paths.count)) {
        used[quota]++;
        id = gt_names.paths.count++;
        gt_names.paths.items[id] = path;
    }
    gt_names_unlock();
    if (!id)
        gt_count_merged_path();
    return (uint32_t)id;
}

uint32_t gt_intern_path(struct gt_path path, enum gt_quota quota)
{
    uint32_t id = find_or_add_path(path, quota);
    return id ? id : (uint32_t)path.parent;
}

uint32_t gt_intern_mark(struct gt_path path, const char *name)
{
    gt_names_lock();
    bool has_room = used[GT_QUOTA_MARKS] < quotas[GT_QUOTA_MARKS];
    path.name = gt_map_get(&text_ids, gt_hash_text(name, 0));
    gt_names_unlock();
    if (!path.name && has_room)
        path.name = gt_intern_text(name);
    return gt_intern_path(path, GT_QUOTA_MARKS);
}

uint32_t gt_intern_leaf(struct gt_path path)
{
    uint32_t id = find_or_add_path(path, GT_QUOTA_LEAVES);
    if (id)
        return id;
    /* Calls are few enough to always fit at the root. Kernel names are not, and lose theirs. */
    gt_names_lock();
    bool is_crowded = used[GT_QUOTA_ROOT_LEAVES] > quotas[GT_QUOTA_ROOT_LEAVES] - 2048;
    gt_names_unlock();
    path.parent = 0;
    if (is_crowded && path.kind == GT_PATH_KERNEL)
        path.name = 0;
    return find_or_add_path(path, GT_QUOTA_ROOT_LEAVES);
}

void gt_count_merged_path(void)
{
    atomic_fetch_add_explicit(&merged_paths, 1, memory_order_relaxed);
}

uint64_t gt_merged_paths(void)
{
    return atomic_load_explicit(&merged_paths, memory_order_relaxed);
}
