#include "report/analyse/parallel.h"

#include "common/base/macros.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

/* More would crowd a login node, and gain little from one folder of files. */
enum {
    MAX_THREADS = 16
};

struct job {
    void (*work)(void *context, size_t index);
    void *context;
    size_t count;
    _Atomic size_t next;
};

size_t gt_usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : MAX_THREADS;
}

static void *take_share(void *argument)
{
    struct job *job = argument;
    for (size_t index; (index = job->next++) < job->count;)
        job->work(job->context, index);
    return NULL;
}

void gt_in_parallel(size_t count, void (*work)(void *context, size_t index), void *context)
{
    struct job job = { work, context, count, 0 };
    pthread_t helpers[MAX_THREADS];
    size_t threads = gt_min(count, gt_min(gt_usable_cores(), MAX_THREADS));
    size_t started = 0;
    while (started + 1 < threads && pthread_create(&helpers[started], NULL, take_share, &job) == 0)
        started++;
    take_share(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
}
