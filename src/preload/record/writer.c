#include "preload/record/writer.h"

#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/format/timeline_file.h"
#include "common/format/totals_file.h"
#include "preload/record/output_file.h"
#include "preload/record/runtime.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

static const size_t wake_at_bytes = 256 * GT_KIB;
static const size_t max_waiting_bytes = 4 * GT_MIB;
static const size_t first_totals_bytes = 8 * GT_KIB;
static const uint64_t creation_patience_ns = GT_SECOND;

struct batch {
    gt_bytes chunks;
    gt_bytes totals;
    uint32_t serial;
    bool is_final;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct batch waiting;
static struct gt_bell work_bell;
static struct gt_bell done_bell;
static _Atomic uint32_t done_serial;
static _Atomic bool timeline_failed;
static _Atomic uint64_t failed_at_ns;
static _Atomic uint64_t dropped_chunks;

static struct {
    const char *folder;
    uint64_t rank;
    bool with_timeline;
    struct gt_bell bell;
    _Atomic bool is_awaited; /* whoever clears this first leaves a failure to the other to tell */
    int failure;
} creation;

static struct gt_output_file totals_file = { .fd = -1 };
static struct gt_output_file timeline_file = { .fd = -1 };
static struct gt_totals_writer totals_writer;
static uint64_t timeline_size;
static bool may_complain;

static void complain(const struct gt_output_file *file, const char *consequence)
{
    if (may_complain)
        gt_say("cannot write %s: %s; %s", file->path, strerror(errno), consequence);
    may_complain = false;
}

static bool append_chunks(const gt_bytes *chunks)
{
    int fd = gt_output_fd(&timeline_file);
    if (fd < 0)
        return false;
    if (timeline_size + chunks->count > gt_output_size_limit())
        errno = EFBIG;
    else if (gt_output_disk_is_low(&timeline_file))
        errno = ENOSPC;
    else
        return gt_write_at(fd, chunks->items, chunks->count, timeline_size);
    return false;
}

static void write_chunks(gt_bytes *chunks)
{
    if (chunks->count && !timeline_failed && !append_chunks(chunks)) {
        struct gt_frame first;
        memcpy(&first, chunks->items, sizeof first);
        failed_at_ns = first.first_ns;
        timeline_failed = true;
        complain(&timeline_file, "the timeline stops here, and the totals go on");
    }
    timeline_size += chunks->count;
    chunks->count = 0;
}

/* The totals are whole in memory, so deleting the folder costs only the timeline. */
static int totals_fd(void)
{
    if (gt_output_fd(&totals_file) < 0 && errno == ENOENT && gt_output_make_again(&totals_file))
        totals_writer.allocated = totals_writer.on_disk[0].count = totals_writer.on_disk[1].count =
            totals_writer.sequence = 0;
    return totals_file.fd;
}

static void write_totals(struct batch *batch)
{
    if (batch->totals.count == 0)
        return;
    int fd = totals_fd();
    totals_writer.size_limit = gt_output_size_limit();
    /* The last totals go to both slots, so that damage to one costs nothing. */
    for (int copies = batch->is_final ? 2 : 1; copies > 0; copies--)
        if (fd < 0 || !gt_totals_write(&totals_writer, fd, &batch->totals))
            complain(&totals_file, "the report will end here");
    if (batch->is_final)
        gt_totals_trim(&totals_writer, fd);
    batch->totals.count = 0;
}

static void write_batches(void)
{
    struct batch batch = { 0 };
    while (!batch.is_final) {
        uint32_t seen = work_bell.rings;
        pthread_mutex_lock(&lock);
        struct batch emptied = batch;
        batch = waiting;
        waiting.chunks = emptied.chunks;
        waiting.totals = emptied.totals;
        pthread_mutex_unlock(&lock);

        /* Totals come first, except that a rank that says it is complete has its timeline. */
        if (!batch.is_final)
            write_totals(&batch);
        write_chunks(&batch.chunks);
        write_totals(&batch);
        gt_count_helper_cpu();
        if (atomic_exchange(&done_serial, batch.serial) != batch.serial)
            gt_bell_ring(&done_bell);
        if (!batch.is_final)
            gt_bell_wait(&work_bell, seen, 60 * GT_SECOND);
    }
}

/* A disk with no room even for the first totals is left as it was. */
static bool reserve_and_add_timeline(const char *stem)
{
    totals_writer.size_limit = gt_output_size_limit();
    if (gt_totals_reserve(&totals_writer, totals_file.fd, first_totals_bytes) &&
        (!creation.with_timeline || gt_output_create(&timeline_file, stem, GT_TIMELINE_SUFFIX)))
        return true;
    gt_output_discard(&totals_file);
    return false;
}

static bool create_files(void)
{
    /* The name is taken if this process has run another program, or another node has this pid. */
    errno = EEXIST;
    for (int attempt = 0; attempt < 1000 && errno == EEXIST; attempt++) {
        char stem[PATH_MAX];
        gt_format(stem, sizeof stem, attempt ? "%s/rank%llu-%d-%d" : "%s/rank%llu-%d",
                  creation.folder, (unsigned long long)creation.rank, (int)getpid(), attempt);
        if (gt_output_create(&totals_file, stem, GT_TOTALS_SUFFIX) &&
            reserve_and_add_timeline(stem))
            return true;
    }
    return false;
}

static void run_writer(void)
{
    creation.failure = create_files() ? 0 : errno;
    bool is_awaited = atomic_exchange(&creation.is_awaited, false);
    gt_bell_ring(&creation.bell);
    if (creation.failure && is_awaited)
        return;
    if (creation.failure)
        complain(&totals_file, "this rank will be missing");
    write_batches();
}

bool gt_writer_start(const char *folder, uint64_t rank, bool with_timeline, struct gt_error *error)
{
    may_complain = rank == 0;
    creation.folder = folder;
    creation.rank = rank;
    creation.with_timeline = with_timeline;
    creation.is_awaited = true;
    if (!gt_start_helper("gputrace-write", run_writer))
        return gt_fail(error, "cannot start a thread: %s", strerror(errno));
    gt_bell_rings_within(&creation.bell, 0, creation_patience_ns);
    bool is_still_trying = atomic_exchange(&creation.is_awaited, false);
    return is_still_trying || !creation.failure ||
           gt_fail(error, "cannot write in %s: %s; set GPUTRACE_DIR to a writable folder", folder,
                   strerror(creation.failure));
}

void gt_writer_add_chunk(const uint8_t *bytes, size_t size)
{
    pthread_mutex_lock(&lock);
    if (waiting.chunks.count + size > max_waiting_bytes ||
        !gt_vec_append(&waiting.chunks, bytes, size))
        dropped_chunks++;
    size_t waiting_bytes = waiting.chunks.count;
    pthread_mutex_unlock(&lock);
    if (waiting_bytes >= wake_at_bytes)
        gt_bell_ring(&work_bell);
    /* On a busy core the writer may be behind only for want of a turn. */
    if (waiting_bytes >= max_waiting_bytes / 4)
        sched_yield();
}

void gt_writer_set_totals(gt_bytes *prepared, uint32_t serial, bool is_final)
{
    pthread_mutex_lock(&lock);
    gt_bytes spare = waiting.totals;
    waiting.totals = *prepared;
    waiting.serial = serial;
    waiting.is_final = is_final;
    pthread_mutex_unlock(&lock);
    *prepared = spare;
    gt_bell_ring(&work_bell);
}

bool gt_writer_await(uint32_t serial, uint64_t timeout_ns)
{
    uint64_t deadline = gt_clock_ns(GT_CLOCK) + timeout_ns;
    for (;;) {
        uint32_t seen = done_bell.rings;
        uint64_t left = gt_excess(deadline, gt_clock_ns(GT_CLOCK));
        if (done_serial >= serial || left == 0)
            return done_serial >= serial;
        gt_bell_wait(&done_bell, seen, left);
    }
}

bool gt_writer_timeline_failed(void)
{
    return timeline_failed;
}

void gt_writer_describe(struct gt_process *process)
{
    process->dropped_chunks = dropped_chunks;
    if (timeline_failed) {
        process->timeline_end = GT_TIMELINE_DISK_FAILED;
        process->timeline_stop_ns = failed_at_ns;
    }
}
