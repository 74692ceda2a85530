#include "common/base/search_path.h"
#include "preload/record/modules.h"
#include "preload/record/runtime.h"
#include "preload/record/unwind/unwind.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

/* The part of libunwind.so.8's interface that is used, so that no header is needed to build. */
struct cursor {
    uintptr_t opaque[128];
};

struct save_location {
    int type;
    const uintptr_t *address;
    uintptr_t extra;
};

enum {
    SAVED_IN_MEMORY = 1
};

static struct {
    int (*getcontext)(ucontext_t *context);
    int (*init_local)(struct cursor *cursor, ucontext_t *context);
    int (*step)(struct cursor *cursor);
    int (*get_reg)(struct cursor *cursor, int number, uintptr_t *value);
    int (*get_save_loc)(struct cursor *cursor, int number, struct save_location *location);
    void (*flush_cache)(void *space, uintptr_t low, uintptr_t high);
    void **local_space;
} unw;

static _Atomic bool is_usable;
static _Atomic uint32_t unloads_seen;

/* libunwind probes memory through a pipe that it keeps open. */
static int pipe_fds[2];
static ino_t pipe_inode;

static ino_t inode_of_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

/* If the program has reused those descriptors, libunwind would eat its data. */
static bool pipe_is_intact(void)
{
    return !pipe_inode ||
           (inode_of_pipe(pipe_fds[0]) == pipe_inode && inode_of_pipe(pipe_fds[1]) == pipe_inode);
}

#define FIND(library, prefix, name)                                                                \
    (unw.name =                                                                                    \
         (__typeof__(unw.name))gt_find_function(library, prefix GT_LIBUNWIND_TARGET "_" #name))

static bool find_functions(void *library)
{
    unw.local_space = dlsym(library, "_UL" GT_LIBUNWIND_TARGET "_local_addr_space");
    return FIND(library, "_U", getcontext) && FIND(library, "_U", flush_cache) &&
           FIND(library, "_UL", init_local) && FIND(library, "_UL", step) &&
           FIND(library, "_UL", get_reg) && FIND(library, "_UL", get_save_loc) && unw.local_space;
}

/* Makes libunwind open its pipe now, on the two descriptors that we know to be the next free. */
static bool start_and_find_pipe(void)
{
    if (pipe(pipe_fds) != 0)
        return false;
    close(pipe_fds[0]);
    close(pipe_fds[1]);
    if (pipe_fds[0] <= STDERR_FILENO)
        return false;
    ucontext_t context;
    struct cursor cursor;
    if (unw.getcontext(&context) != 0 || unw.init_local(&cursor, &context) != 0)
        return false;
    unw.step(&cursor);
    pipe_inode = inode_of_pipe(pipe_fds[0]);
    return true;
}

void gt_libunwind_load(void)
{
    if (!GT_LIBUNWIND_TARGET[0])
        return;
    if (gt_search_path_is_relative())
        return;
    /* Local, because some builds export _Unwind_* and would take over C++ exceptions. */
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    is_usable = library && find_functions(library) && start_and_find_pipe();
    dlerror();
}

static const uintptr_t *slot_of(struct cursor *cursor, int number)
{
    struct save_location location = { 0 };
    unw.get_save_loc(cursor, number, &location);
    return location.type == SAVED_IN_MEMORY ? location.address : NULL;
}

static struct gt_stack_frame read_frame(struct cursor *cursor)
{
    struct gt_stack_frame frame = { .ip_slot = slot_of(cursor, GT_REGISTER_IP),
                                    .fp_slot = slot_of(cursor, GT_REGISTER_FP) };
    unw.get_reg(cursor, GT_REGISTER_IP, &frame.registers.ip);
    unw.get_reg(cursor, GT_REGISTER_SP, &frame.registers.sp);
    unw.get_reg(cursor, GT_REGISTER_FP, &frame.registers.fp);
    return frame;
}

size_t gt_libunwind_walk(struct gt_stack_frame frames[GT_MAX_DEPTH])
{
    if (!is_usable || !pipe_is_intact()) {
        is_usable = false;
        return 0;
    }
    uint32_t unloads = gt_unload_count;
    if (atomic_exchange(&unloads_seen, unloads) != unloads)
        unw.flush_cache(*unw.local_space, 0, 0);

    ucontext_t context;
    struct cursor cursor;
    if (unw.getcontext(&context) != 0 || unw.init_local(&cursor, &context) != 0)
        return 0;
    size_t count = 0;
    while (count < GT_MAX_DEPTH && unw.step(&cursor) > 0) {
        struct gt_stack_frame frame = read_frame(&cursor);
        if (count == 0) {
            count = frame.registers.sp == frames[0].registers.sp;
            continue;
        }
        frames[count++] = frame;
        /* Past code that has no tables libunwind only guesses. */
        if (!gt_module_at(gt_frame_address(&frame)))
            break;
    }
    return count;
}
