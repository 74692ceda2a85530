#include "preload/record/usage.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "preload/record/drain.h"
#include "preload/record/output_file.h"
#include "preload/record/sleeps.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum source {
    SCHEDSTAT,
    STATUS,
    IO,
    SOURCE_COUNT,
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

static const char *read_source(enum source source)
{
    static char text[4096];
    return gt_input_read(&sources[source], text, sizeof text);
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

static void open_sources(pid_t thread)
{
    static const char *const names[SOURCE_COUNT] = { "schedstat", "status", "io" };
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
    gt_sleeps_restart(thread->system_id);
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
        gt_sleeps_sample();
    snapshot->usage = sums;
    gt_sleeps_describe(snapshot);
    pthread_mutex_unlock(&lock);
}
