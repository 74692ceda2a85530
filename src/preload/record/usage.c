#include "preload/record/usage.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "preload/record/drain.h"
#include "preload/record/modules.h"
#include "preload/record/output_file.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum source {
    SCHEDSTAT,
    STATUS,
    IO,
    SYSCALL,
    SOURCE_COUNT,
};

enum {
    MAX_SLEEP_PLACES = 256
};

/* Counters that only grow. */
struct reading {
    uint64_t time_ns;
    uint64_t switches; /* times that the lead gave its core up */
    bool is_sleeping;
    struct gt_usage usage;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Kept open: a descriptor that came and went could take a number that the program counts on. */
static struct gt_output_file sources[SOURCE_COUNT];
static pid_t lead_id; /* 0 while stopped */
static clockid_t lead_clock;
static struct reading last;
static struct gt_usage sums;
static int64_t asleep_ns;
static struct gt_map queued_by_thread;
static GT_VEC(struct gt_sleep_row) sleeps;

static const char *read_source(enum source source)
{
    static char text[4096];
    size_t size = 0;
    if (gt_input_is_open(&sources[source]))
        size = gt_read_at(sources[source].fd, text, sizeof text - 1, 0);
    text[size] = '\0';
    return text;
}

static uint64_t number_after(const char *text, const char *label)
{
    const char *at = strstr(text, label);
    return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

static bool take_reading(struct reading *now)
{
    const char *text = read_source(SCHEDSTAT);
    if (!text[0])
        return false;
    struct gt_usage *usage = &now->usage;
    usage->queued_ns = number_after(text, " ");
    usage->running_ns = gt_clock_ns(lead_clock);
    now->time_ns = gt_clock_ns(GT_CLOCK);
    usage->workers_running_ns =
        gt_excess(gt_clock_ns(CLOCK_PROCESS_CPUTIME_ID), usage->running_ns + gt_helper_cpu_ns());
    text = read_source(STATUS);
    now->switches = number_after(text, "\nvoluntary_ctxt_switches:");
    now->is_sleeping = !strstr(text, "\nState:\tR");
    text = read_source(IO);
    usage->read_bytes = number_after(text, "rchar:");
    usage->written_bytes = number_after(text, "wchar:");
    struct rusage process = { 0 };
    getrusage(RUSAGE_SELF, &process);
    usage->major_faults = (uint64_t)process.ru_majflt;
    return usage->running_ns > 0;
}

typedef GT_VEC(pid_t) thread_ids;

static void list_worker(struct gt_thread *thread, void *ids)
{
    if (thread->system_id != lead_id)
        gt_vec_add((thread_ids *)ids, thread->system_id);
}

static void count_queued_workers(void)
{
    thread_ids ids = { 0 };
    gt_drain_visit_threads(list_worker, &ids);
    GT_EACH (id, &ids) {
        char path[64];
        char line[128];
        gt_format(path, sizeof path, "/proc/self/task/%d/schedstat", (int)*id);
        gt_read_line(path, line, sizeof line);
        uint64_t queued_ns = number_after(line, " ");
        sums.workers_queued_ns += gt_excess(queued_ns, gt_map_get(&queued_by_thread, *id));
        gt_map_set(&queued_by_thread, *id, queued_ns);
    }
    /* A program that keeps making threads must not make this grow. */
    if (queued_by_thread.count > 4 * ids.count + 1024)
        gt_map_clear(&queued_by_thread);
    gt_vec_release(&ids);
}

static void add_interval(const struct reading *now)
{
    const struct gt_usage *from = &last.usage;
    const struct gt_usage *to = &now->usage;
    uint64_t length_ns = now->time_ns - last.time_ns;
    uint64_t running_ns = to->running_ns - from->running_ns;
    uint64_t queued_ns = to->queued_ns - from->queued_ns;
    uint64_t workers_ns = gt_excess(to->workers_running_ns, from->workers_running_ns);
    sums.running_ns += running_ns;
    sums.queued_ns += queued_ns;
    sums.workers_running_ns += workers_ns;
    sums.read_bytes += gt_excess(to->read_bytes, from->read_bytes);
    sums.written_bytes += gt_excess(to->written_bytes, from->written_bytes);
    sums.major_faults += to->major_faults - from->major_faults;
    /* A thread that never let go of its core lost the rest of the time to a hypervisor. */
    if (now->switches != last.switches || last.is_sleeping)
        asleep_ns += (int64_t)(length_ns - running_ns - queued_ns);
    sums.asleep_ns = asleep_ns > 0 ? (uint64_t)asleep_ns : 0;
    if (workers_ns > length_ns / 10)
        count_queued_workers();
    last = *now;
}

static void update(void)
{
    struct reading now = { 0 };
    if (lead_id && take_reading(&now))
        add_interval(&now);
}

static void count_sleep(uint32_t path, enum gt_sleep cause)
{
    GT_EACH (row, &sleeps) {
        if (row->path == path && row->cause == cause) {
            row->count++;
            return;
        }
    }
    if (sleeps.count < MAX_SLEEP_PLACES)
        gt_vec_add(&sleeps, ((struct gt_sleep_row){ path, cause, 1 }));
}

static enum gt_sleep cause_of_sleep(long call)
{
    static const struct {
        long call;
        enum gt_sleep cause;
    } causes[] = {
        { -1, GT_SLEEP_PAGING },
        { SYS_nanosleep, GT_SLEEP_TIMER },
        { SYS_clock_nanosleep, GT_SLEEP_TIMER },
        { SYS_write, GT_SLEEP_OUTPUT },
        { SYS_writev, GT_SLEEP_OUTPUT },
        { SYS_pwrite64, GT_SLEEP_OUTPUT },
        { SYS_fsync, GT_SLEEP_OUTPUT },
        { SYS_fdatasync, GT_SLEEP_OUTPUT },
        { SYS_close, GT_SLEEP_OUTPUT },
        { SYS_read, GT_SLEEP_INPUT },
        { SYS_readv, GT_SLEEP_INPUT },
        { SYS_pread64, GT_SLEEP_INPUT },
        { SYS_wait4, GT_SLEEP_CHILD },
        { SYS_waitid, GT_SLEEP_CHILD },
        { SYS_futex, GT_SLEEP_THREAD },
    };
    for (size_t i = 0; i < GT_COUNT(causes); i++)
        if (causes[i].call == call)
            return causes[i].cause;
    return GT_SLEEP_OTHER;
}

/* A sleeper's line begins with its system call, and ends with its stack pointer and its address. */
static bool read_registers(const char *text, struct gt_registers *registers)
{
    const char *ip = strrchr(text, ' ');
    const char *sp = ip ? memrchr(text, ' ', (size_t)(ip - text)) : NULL;
    if (sp)
        *registers =
            (struct gt_registers){ .ip = strtoull(ip, NULL, 16), .sp = strtoull(sp, NULL, 16) };
    return sp != NULL;
}

/* No signal may cut a sleep short, so the sleeper's stack is walked from here. */
static void sample_sleep(struct gt_thread *thread, void *unused)
{
    (void)unused;
    struct gt_stack_frame frame = { .was_interrupted = true };
    struct gt_registers again;
    if (thread->system_id != lead_id || thread->open_call || gt_modules_may_be_stale())
        return;
    const char *line = read_source(SYSCALL);
    enum gt_sleep cause = cause_of_sleep(strtol(line, NULL, 10));
    if (!read_registers(line, &frame.registers))
        return;
    struct gt_registers first = frame.registers;
    uint32_t mark = gt_current_mark(thread);
    uintptr_t addresses[64];
    size_t depth = 0;
    do
        addresses[depth++] = gt_frame_address(&frame);
    while (depth < GT_COUNT(addresses) && first.sp >= thread->stack_bottom + GT_RED_ZONE &&
           gt_tables_step(&frame, thread->stack_top, NULL));
    if (read_registers(read_source(SYSCALL), &again) && again.sp == first.sp &&
        again.ip == first.ip)
        count_sleep(gt_intern_frames(mark, addresses, depth, GT_QUOTA_SAMPLE_FRAMES), cause);
}

static void open_sources(pid_t thread)
{
    static const char *const names[SOURCE_COUNT] = { "schedstat", "status", "io", "syscall" };
    for (int source = 0; source < SOURCE_COUNT; source++) {
        char path[64];
        gt_format(path, sizeof path, "/proc/self/task/%d/%s", (int)thread, names[source]);
        gt_input_open(&sources[source], path);
    }
}

void gt_usage_restart(const struct gt_thread *thread)
{
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    if (lead_id != thread->system_id)
        open_sources(thread->system_id);
    lead_clock = thread->cpu_clock;
    lead_id = take_reading(&last) ? thread->system_id : 0;
    sums = (struct gt_usage){ 0 };
    asleep_ns = 0;
    sleeps.count = 0;
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

void gt_usage_stop(void)
{
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    update();
    lead_id = 0;
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

void gt_usage_describe(struct gt_snapshot *snapshot, bool is_tick)
{
    pthread_mutex_lock(&lock);
    update();
    if (lead_id && last.is_sleeping && is_tick)
        gt_drain_visit_threads(sample_sleep, NULL);
    snapshot->usage = sums;
    gt_vec_copy(&snapshot->sleeps, &sleeps);
    pthread_mutex_unlock(&lock);
}
