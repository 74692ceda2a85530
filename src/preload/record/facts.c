#include "preload/record/facts.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "preload/record/thread.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gt_facts facts;
static uint64_t cpu_before_load_ns;

struct gt_facts *gt_facts_lock(void)
{
    pthread_mutex_lock(&lock);
    return &facts;
}

void gt_facts_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

struct gt_device *gt_facts_device(struct gt_facts *locked, uint64_t ordinal)
{
    GT_EACH (device, &locked->devices)
        if (device->ordinal == ordinal)
            return device;
    if (!gt_vec_add(&locked->devices, ((struct gt_device){ .ordinal = ordinal })))
        return NULL;
    return &locked->devices.items[locked->devices.count - 1];
}

/* As "0-3,8". */
static uint32_t intern_cores(void)
{
    cpu_set_t cores;
    char text[256] = "";
    if (sched_getaffinity(getpid(), sizeof cores, &cores) != 0)
        return 0;
    for (int first = 0; first < CPU_SETSIZE; first++) {
        if (!CPU_ISSET(first, &cores))
            continue;
        int last = first;
        while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, &cores))
            last++;
        size_t used = strlen(text);
        gt_format(text + used, sizeof text - used, last > first ? "%s%d-%d" : "%s%d",
                  used ? "," : "", first, last);
        first = last;
    }
    return gt_intern_text(text);
}

void gt_facts_start(struct gt_process process)
{
    struct utsname system = { 0 };
    char boot_id[64];
    uname(&system);
    gt_read_line("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id);
    process.pid = (uint64_t)getpid();
    process.host_text = gt_intern_text(system.nodename);
    process.boot_id_text = gt_intern_text(boot_id);
    cpu_before_load_ns = process.cpu_ns;
    facts.process = process;
}

void gt_facts_describe(struct gt_snapshot *snapshot)
{
    struct gt_process *process = &snapshot->process;
    gt_facts_lock();
    *process = facts.process;
    gt_vec_copy(&snapshot->devices, &facts.devices);
    gt_vec_copy(&snapshot->awaited, &facts.awaited);
    gt_vec_copy(&snapshot->communicators, &facts.communicators);
    gt_vec_copy(&snapshot->visible_devices, &facts.visible_devices);
    gt_vec_copy(&snapshot->device_code, &facts.device_code);
    snapshot->cuda = facts.cuda;
    gt_facts_unlock();

    struct rusage usage = { 0 };
    getrusage(RUSAGE_SELF, &usage);
    process->peak_memory_bytes = (uint64_t)usage.ru_maxrss * GT_KIB;
    process->tracer_cpu_ns = gt_helper_cpu_ns();
    process->cpu_ns = gt_excess(gt_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
                                cpu_before_load_ns + process->tracer_cpu_ns);
    process->cores_text = intern_cores();
    process->merged_paths = gt_merged_paths();
    process->lost_samples = gt_lost_samples();
    process->sampling_was_stopped = gt_sampling_was_stopped;
    process->untraced_threads = gt_untraced_threads();
}
