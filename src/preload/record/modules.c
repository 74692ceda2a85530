#include "preload/record/modules.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/text.h"

#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LOADED = 2048,
    MAX_BUILD_ID = 64,
};

_Atomic uint32_t gt_unload_count;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;
static struct gt_loaded_module modules[MAX_LOADED];
static _Atomic size_t module_count;
static _Atomic uint32_t unloads_under_way;
static uint32_t scan;
static unsigned long long loader_changes;

void gt_modules_lock(void)
{
    pthread_rwlock_wrlock(&fork_lock);
}

void gt_modules_unlock(void)
{
    pthread_rwlock_unlock(&fork_lock);
}

const struct gt_loaded_module *gt_module_at(uintptr_t address)
{
    size_t count = atomic_load_explicit(&module_count, memory_order_acquire);
    for (const struct gt_loaded_module *module = modules; module < modules + count; module++)
        if (atomic_load_explicit(&module->is_loaded, memory_order_acquire) &&
            address >= module->start && address < module->end)
            return module;
    return NULL;
}

static const uint8_t *segment_start(const struct dl_phdr_info *info, const ElfW(Phdr) * segment)
{
    return (const uint8_t *)(info->dlpi_addr + segment->p_vaddr);
}

static void read_build_id(const uint8_t *notes, size_t size, size_t align, char *hex)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = (at + sizeof *note + note->n_namesz + align - 1) / align * align;
        at = (value + note->n_descsz + align - 1) / align * align;
        if (at > size || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != sizeof "GNU" ||
            memcmp(note + 1, "GNU", sizeof "GNU") != 0)
            continue;
        for (size_t i = 0; i < gt_min(note->n_descsz, MAX_BUILD_ID); i++)
            gt_format(hex + 2 * i, 3, "%02x", notes[value + i]);
    }
}

/* Not through stdio, whose locks the program's threads may hold for long. */
static bool read_maps(gt_bytes *text)
{
    uint64_t size;
    int fd = gt_open_regular("/proc/self/maps", &size);
    if (fd < 0)
        return false;
    char block[1024];
    while ((size = gt_read_at(fd, block, sizeof block, text->count)) > 0 &&
           gt_vec_append(text, block, size))
        continue;
    close(fd);
    return gt_vec_add(text, 0);
}

/* The path of the file that is mapped at address, to be freed, or NULL. */
static char *file_mapped_at(uintptr_t address)
{
    gt_bytes maps = { 0 };
    char *path = NULL;
    char *rest = NULL;
    char *line = read_maps(&maps) ? strtok_r((char *)maps.items, "\n", &rest) : NULL;
    for (; line && !path; line = strtok_r(NULL, "\n", &rest)) {
        const char *name = strchr(line, '/');
        if (name && address >= strtoull(line, NULL, 16) &&
            address < strtoull(line + strcspn(line, "-") + 1, NULL, 16))
            path = strdup(name);
    }
    gt_vec_release(&maps);
    return path;
}

static uint32_t intern_file(const char *name, uintptr_t code, const char *build_id)
{
    const char *opened_as = name[0] ? name : "/proc/self/exe";
    /* The program may have changed folder since it opened a library by a relative path. */
    bool is_relative = opened_as[0] != '/' && strchr(opened_as, '/');
    char *real = is_relative ? file_mapped_at(code) : realpath(opened_as, NULL);
    struct stat status = { 0 };
    if (!build_id[0])
        stat(real ? real : opened_as, &status);
    struct gt_module module = {
        .file_text = gt_intern_text(real ? real : name),
        .build_id_text = gt_intern_text(build_id),
        .file_size = (uint64_t)status.st_size,
        .file_mtime_ns = (uint64_t)status.st_mtim.tv_sec * GT_SECOND + status.st_mtim.tv_nsec,
    };
    free(real);
    return gt_intern_module(module);
}

static void describe(const struct dl_phdr_info *info, struct gt_loaded_module *module,
                     char *build_id)
{
    module->start = UINTPTR_MAX;
    module->bias = info->dlpi_addr;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        const uint8_t *start = segment_start(info, segment);
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            module->start = gt_min(module->start, (uintptr_t)start);
            module->end = gt_max(module->end, (uintptr_t)start + segment->p_memsz);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            module->unwind_index = start;
        } else if (segment->p_type == PT_NOTE) {
            read_build_id(start, segment->p_memsz, gt_max(segment->p_align, 4), build_id);
        }
    }
    module->identity = gt_hash_text(build_id, gt_hash_text(info->dlpi_name, module->end));
}

/* The entry that already describes this module, else an unused one, else NULL. */
static struct gt_loaded_module *entry_for(uint64_t identity)
{
    struct gt_loaded_module *unused = NULL;
    for (struct gt_loaded_module *entry = modules; entry < modules + module_count; entry++) {
        if (entry->identity == identity && entry->is_loaded)
            return entry;
        if (!entry->is_loaded)
            unused = entry;
    }
    return unused || module_count == MAX_LOADED ? unused : &modules[module_count++];
}

static int note_module(struct dl_phdr_info *info, size_t size, void *is_first)
{
    (void)size;
    if (*(bool *)is_first) {
        if (loader_changes == info->dlpi_adds + info->dlpi_subs)
            return 1;
        loader_changes = info->dlpi_adds + info->dlpi_subs;
        *(bool *)is_first = false;
        scan++;
    }
    struct gt_loaded_module found = { 0 };
    char build_id[2 * MAX_BUILD_ID + 1] = "";
    describe(info, &found, build_id);
    struct gt_loaded_module *entry = entry_for(found.identity);
    if (!entry)
        return 0;
    if (!entry->is_loaded) {
        found.id = intern_file(info->dlpi_name, found.start, build_id);
        memcpy(entry, &found, offsetof(struct gt_loaded_module, is_loaded));
        atomic_store_explicit(&entry->is_loaded, true, memory_order_release);
    }
    entry->seen_in_scan = scan;
    return 0;
}

static int scan_modules(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info;
    (void)size;
    (void)unused;
    bool is_first = true;
    pthread_mutex_lock(&lock);
    dl_iterate_phdr(note_module, &is_first);
    for (struct gt_loaded_module *entry = modules; entry < modules + module_count; entry++) {
        if (entry->is_loaded && entry->seen_in_scan != scan) {
            entry->is_loaded = false;
            gt_unload_count++;
        }
    }
    pthread_mutex_unlock(&lock);
    return 1;
}

/*
 * The program may reach a hook from its own dl_iterate_phdr callback, with the loader's lock held.
 * So that lock, which is recursive, comes before ours here too.
 */
static void scan_and_let_fork(void)
{
    dl_iterate_phdr(scan_modules, NULL);
    pthread_rwlock_unlock(&fork_lock);
}

/* Never waits for a fork, whose handlers may be waiting for this thread, as OpenBLAS's do. */
void gt_modules_refresh(void)
{
    if (pthread_rwlock_tryrdlock(&fork_lock) == 0)
        scan_and_let_fork();
}

void gt_modules_begin_unload(void)
{
    unloads_under_way++;
    gt_unload_count++;
}

void gt_modules_end_unload(void)
{
    if (pthread_rwlock_rdlock(&fork_lock) == 0)
        scan_and_let_fork();
    unloads_under_way--;
}

bool gt_modules_may_be_stale(void)
{
    return unloads_under_way > 0;
}

uint32_t gt_intern_frames(uint32_t parent, const uintptr_t *addresses, size_t count,
                          enum gt_quota quota)
{
    const struct gt_loaded_module *ours = gt_module_at((uintptr_t)gt_intern_frames);
    while (count-- > 0) {
        const struct gt_loaded_module *module = gt_module_at(addresses[count]);
        /* Recursion from one site adds no phase, and would use up the quota. */
        if (module == ours || (count > 0 && addresses[count] == addresses[count - 1]))
            continue;
        /* Generated code has no file to name it from, so its addresses are not told apart. */
        struct gt_path frame = { .parent = parent,
                                 .kind = GT_PATH_FRAME,
                                 .state = GT_HOST_COMPUTE,
                                 .name = module ? module->id : 0,
                                 .detail = module ? addresses[count] - module->bias : 0 };
        uint32_t child = gt_intern_path(frame, quota);
        if (child == parent)
            break;
        parent = child;
    }
    return parent;
}
