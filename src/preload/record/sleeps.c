#include "preload/record/sleeps.h"

#include "common/base/text.h"
#include "preload/record/drain.h"
#include "preload/record/modules.h"
#include "preload/record/output_file.h"

#include <string.h>
#include <sys/syscall.h>

enum {
    MAX_SLEEP_PLACES = 256
};

static pid_t lead_id;
static struct gt_output_file system_call;
static GT_VEC(struct gt_sleep_row) sleeps;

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
    char line[256];
    gt_input_read(&system_call, line, sizeof line);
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
    gt_input_read(&system_call, line, sizeof line);
    if (read_registers(line, &again) && again.sp == first.sp && again.ip == first.ip)
        count_sleep(gt_intern_frames(mark, addresses, depth, GT_QUOTA_SAMPLE_FRAMES), cause);
}

void gt_sleeps_restart(pid_t lead)
{
    char path[64];
    gt_format(path, sizeof path, "/proc/self/task/%d/syscall", (int)lead);
    if (lead != lead_id)
        gt_input_open(&system_call, path);
    lead_id = lead;
    sleeps.count = 0;
}

void gt_sleeps_sample(void)
{
    gt_drain_visit_threads(sample_sleep, NULL);
}

void gt_sleeps_describe(struct gt_snapshot *snapshot)
{
    gt_vec_copy(&snapshot->sleeps, &sleeps);
}
