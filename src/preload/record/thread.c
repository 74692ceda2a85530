#include "preload/record/thread.h"

#include "preload/record/drain.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Small enough to stay in a core's own cache between the probe and the drain. */
enum {
    MAIN_LANE_EVENTS = 1 << 13,
    OTHER_LANE_EVENTS = 1 << 11,
};

GT_THREAD_LOCAL struct gt_thread *gt_current_thread;
_Atomic bool gt_recording;

static GT_THREAD_LOCAL bool was_adopted;
static pthread_key_t exit_key;
static struct gt_thread_hooks thread_hooks;
static _Atomic uint64_t untraced_threads;

static size_t lane_bytes(uint32_t events)
{
    return events * sizeof(struct gt_event);
}

static void free_thread(struct gt_thread *thread)
{
    gt_map_release(&thread->paths.known);
    gt_map_release(&thread->marks.known);
    gt_vec_release(&thread->scratch);
    gt_map_release(&thread->launch_paths);
    munmap(thread->lane.events, lane_bytes(thread->lane.capacity) + sizeof *thread);
}

static void retire(void *argument)
{
    struct gt_thread *thread = argument;
    if (!gt_is_recording())
        return;
    thread_hooks.on_end(thread);
    gt_marks_end_all(thread);
    gt_current_thread = NULL;
    /* A sample that is already pending must find the thread gone before it is freed. */
    atomic_signal_fence(memory_order_seq_cst);
    gt_drain_remove_thread(thread);
    free_thread(thread);
}

bool gt_threads_start(struct gt_thread_hooks hooks)
{
    thread_hooks = hooks;
    errno = pthread_key_create(&exit_key, retire);
    return errno == 0;
}

static void find_stack(struct gt_thread *thread)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &bottom, &size) == 0) {
        thread->stack_bottom = (uintptr_t)bottom;
        thread->stack_top = (uintptr_t)bottom + size;
    }
    pthread_attr_destroy(&attributes);
}

/* Mapped, not allocated: most threads touch only a few pages of it. */
static struct gt_thread *make_thread(void)
{
    pid_t system_id = (pid_t)syscall(SYS_gettid);
    uint32_t events = system_id == getpid() ? MAIN_LANE_EVENTS : OTHER_LANE_EVENTS;
    size_t size = lane_bytes(events) + sizeof(struct gt_thread);
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_NOHUGEPAGE);
    struct gt_thread *thread = (struct gt_thread *)(memory + lane_bytes(events));
    thread->lane.events = (struct gt_event *)memory;
    thread->lane.capacity = events;
    thread->next_reading = UINT64_MAX;
    thread->system_id = system_id;
    thread->errno_location = &errno;
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    find_stack(thread);
    return thread;
}

struct gt_thread *gt_thread_adopt(void)
{
    if (!gt_is_recording() || gt_is_helper_thread || was_adopted)
        return NULL;
    int saved_errno = errno;
    was_adopted = true;
    struct gt_thread *thread = make_thread();
    if (thread && gt_drain_add_thread(thread)) {
        pthread_setspecific(exit_key, thread);
        gt_current_thread = thread;
        thread_hooks.on_start(thread);
    } else {
        untraced_threads++;
        if (thread)
            free_thread(thread);
    }
    errno = saved_errno;
    return gt_current_thread;
}

uint64_t gt_untraced_threads(void)
{
    return untraced_threads;
}
