/*
 * The model of one run, which every output reads. gt_run_open fills all of it. The reporter
 * gives up when memory runs out, so nothing from here on checks for that.
 */
#pragma once

#include "common/base/map.h"
#include "common/format/kernel_shape.h"
#include "common/format/snapshot.h"
#include "report/analyse/binary.h"
#include "report/analyse/blame/causes.h"
#include "report/analyse/blame/stops.h"
#include "report/analyse/predict/forecast.h"
#include "report/analyse/strings.h"

struct gt_times {
    uint64_t state_ns[GT_STATE_COUNT];
    uint64_t wait_ns;    /* part of communication */
    uint64_t blocked_ns; /* part of host compute */
    uint64_t sampled_ns; /* part of host compute that samples, not clocks, put here */
};

enum gt_headline {
    GT_HEADLINE_COMPUTE,
    GT_HEADLINE_TRANSFER,
    GT_HEADLINE_COMMUNICATION,
    GT_HEADLINE_OTHER,
    GT_HEADLINE_COUNT,
};

struct gt_state_info {
    const char *key; /* in JSON */
    const char *label;
    char letter; /* in timelines */
    enum gt_headline headline;
};

extern const struct gt_state_info gt_states[GT_STATE_COUNT];

void gt_times_add(struct gt_times *sum, const struct gt_times *part);
uint64_t gt_times_total(const struct gt_times *times);
uint64_t gt_times_headline(const struct gt_times *times, enum gt_headline headline);

enum gt_table {
    GT_TABLE_MPI,
    GT_TABLE_CUDA,
    GT_TABLE_KERNELS,
    GT_TABLE_COPIES,
    GT_TABLE_MEMSETS,
    GT_TABLE_MPI_COPIES, /* made by a CUDA-aware MPI, or by NCCL */
    GT_TABLE_MIGRATIONS,
    GT_TABLE_COUNT,
};

/* All calls of one procedure, launches of one kernel, or copies in one direction. */
struct gt_row {
    const char *name;
    uint64_t calls;
    uint64_t time_ns;
    uint64_t hidden_ns;
    uint64_t wait_ns;
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t unfinished;
    uint64_t pageable_bytes;
    uint64_t device_buffers; /* these two were given to an MPI procedure */
    uint64_t managed_buffers;
    struct gt_kernel_shape shape; /* that of the launches that took longest together */
    uint64_t shape_ns;            /* 0 if no shape is known */
};

typedef GT_VEC(struct gt_row) gt_rows;

enum gt_phase_kind {
    GT_PHASE_ROOT,
    GT_PHASE_MARK,
    GT_PHASE_FUNCTION,
    /* Not phases, but shown under the one that made them. */
    GT_PHASE_MPI_CALL,
    GT_PHASE_KERNEL,
    GT_PHASE_COPY,
};

/* A phase's figures include its children's. */
struct gt_phase_figures {
    uint32_t phase;
    uint64_t calls;
    uint64_t elapsed_ns;
    struct gt_times times;
};

/* The ranks' phases, merged by name. A parent comes before its children. */
struct gt_phase {
    const char *name;
    enum gt_phase_kind kind;
    uint32_t parent;
    uint32_t first_child; /* 0 ends these lists */
    uint32_t next_sibling;
    bool is_selected; /* inside the phase that was asked for, if any */
    uint64_t most_calls;
    uint64_t most_ns;      /* on any one rank */
    struct gt_times times; /* summed over ranks */
};

/* Where samples fell: the innermost of the program's own functions, and the line in it. */
struct gt_hot_spot {
    const char *function;
    const char *file; /* NULL without debug information */
    uint64_t line;
    uint64_t lead_ns; /* these two are summed over ranks */
    uint64_t worker_ns;
};

/* Ranks whose clocks agree: those of one node, normally. */
struct gt_clock {
    const char *host;
    const char *boot_id;
    int64_t real_less_raw_ns;
    /* The run's time is t + shift + drift * t, where t is this clock's time since the run began. */
    double shift_ns;
    double drift;
    double uncertainty_ns; /* known only for GT_CLOCK_BY_MESSAGES */
    enum {
        GT_CLOCK_REFERENCE,
        GT_CLOCK_BY_TIME_OF_DAY,
        GT_CLOCK_BY_INIT,
        GT_CLOCK_BY_ONE_WAY_MESSAGES,
        GT_CLOCK_BY_MESSAGES,
    } method;
};

/* What is known of one of a rank's paths. */
struct gt_path_result {
    uint32_t phase;
    struct gt_place place; /* the program's own innermost frame; its function is NULL if none */
    bool is_inside_cuda;   /* a frame of the CUDA runtime, or below one */
    uint64_t wait_ns;
    uint64_t moved_ns; /* from start-up to communication: waiting in MPI_Finalize */
    uint64_t sampled_ns;
    uint64_t shared_out_ns; /* of a mark's host time, to the samples under it */
    uint64_t claimed_ns;    /* by findings: of its time other than waiting, and of its waiting */
    uint64_t claimed_wait_ns;
};

enum {
    /* What CUPTI adds to a kernel, copy or memset, with its callbacks; see docs/performance.md. */
    GT_GPU_OPERATION_NS = 2500
};

/* An estimate of what tracing added. */
struct gt_tracing_cost {
    uint64_t ns;
    uint64_t gpu_ns; /* the part that is CUPTI's */
    double slowdown; /* against the run without it: 0.01 is 1% */
};

struct gt_rank {
    struct gt_snapshot data; /* its totals are those of the window, if one was asked for */
    const char *timeline_path;
    bool is_selected;
    bool timeline_is_whole;
    bool timeline_is_unbroken;  /* no chunk is missing before its last */
    uint64_t timeline_until_ns; /* where it ends, in the rank's own time */
    size_t clock;
    double start_ns;         /* of the rank, on its clock since the run began */
    uint64_t window_from_ns; /* where its totals begin, in its own time */
    GT_VEC(struct gt_path_result) paths;
    GT_VEC(struct gt_delay) delays; /* none where waits are estimated */
    struct gt_times times;
    uint64_t hidden_transfer_ns;
    uint64_t hidden_communication_ns;
    uint64_t idle_worker_ns; /* spinning in the OpenMP runtime */
    struct gt_tracing_cost tracing_cost;
    gt_rows tables[GT_TABLE_COUNT];
    GT_VEC(struct gt_phase_figures) phases;
};

struct gt_gpu_efficiency {
    bool is_known;
    double balance;
    double transfer;
    double orchestration;
};

struct gt_efficiency {
    bool is_known;
    double parallel;
    double load_balance;
    double communication;
    struct gt_gpu_efficiency gpu;
};

struct gt_step {
    uint64_t start_ns; /* in its rank's own time */
    uint64_t ns;
};

struct gt_steps {
    uint64_t count; /* 0 where nothing was seen to repeat */
    uint32_t phase; /* a mark that is the step, or the function that holds the loop */
    bool is_marked;
    uint64_t rank;
    uint64_t first_ns;
    uint64_t median_ns;
    uint64_t slowest_ns;
    uint64_t slowest_step; /* from 1 */
    double trend;          /* how much longer the last third takes than the first: 0.1 is 10% */
    uint64_t stride;
    GT_VEC(struct gt_step) kept; /* every stride-th */
};

struct gt_note {
    const char *text;
    bool is_damage; /* something was skipped: also told on standard error */
    bool is_minor;  /* left out of the summary */
};

struct gt_rank_span {
    uint64_t first;
    uint64_t last;
};

/* What part of which run is wanted, and how much effort it is worth. */
struct gt_request {
    const char *path;
    uint64_t from_ns;
    uint64_t to_ns; /* UINT64_MAX for the end */
    GT_VEC(struct gt_rank_span) ranks;
    const char *phase;
    GT_VEC(struct gt_what_if) what_ifs;
    bool takes_part;   /* from and to may reach past the timeline; the totals are then the run's */
    bool skips_causes; /* no matched waits, steps or findings: only the timeline is wanted */
    bool is_brief;     /* long timelines are left unread */
    bool awaits_ranks; /* gives ranks that are still exiting a moment */
};

struct gt_run {
    const struct gt_request *request;
    const char *path;
    GT_VEC(struct gt_rank) ranks; /* ascending; in the end only the selected ones */
    uint64_t ranks_expected;
    uint64_t ranks_traced;
    GT_VEC(struct gt_clock) clocks;
    uint64_t from_ns; /* the stretch of the run that the figures cover */
    uint64_t to_ns;
    bool is_window;
    bool reads_timelines;
    bool waits_are_matched;
    bool has_marks;
    bool lacks_binary; /* one that ran is gone or has changed */
    GT_VEC(struct gt_phase) phases;
    GT_VEC(struct gt_hot_spot) hot_spots; /* hottest first */
    struct gt_times times;                /* these are summed over ranks */
    gt_rows tables[GT_TABLE_COUNT];
    struct gt_efficiency efficiency;
    struct gt_tracing_cost tracing_cost; /* that of the slowest rank */
    struct gt_steps steps;
    GT_VEC(struct gt_wait_cause) wait_causes; /* longest first */
    GT_VEC(struct gt_stop) stops;             /* none if every rank has exited */
    struct gt_deadlock deadlock;
    GT_VEC(struct gt_finding) findings; /* costliest first, so the notes come last */
    struct gt_forecast forecast;        /* empty until gt_predict */
    GT_VEC(struct gt_note) notes;
};

bool gt_run_open(struct gt_run *run, const struct gt_request *request, struct gt_error *error);

static inline const char *gt_text_of(const struct gt_rank *rank, uint64_t text)
{
    return rank->data.names.strings.items[text];
}

static inline const struct gt_path *gt_path_of(const struct gt_rank *rank, uint64_t id)
{
    return &rank->data.names.paths.items[id];
}

/* Whether a path lies in the phase that was asked for, if any. */
static inline bool gt_is_selected(const struct gt_run *run, const struct gt_rank *rank, size_t path)
{
    return run->phases.items[rank->paths.items[path].phase].is_selected;
}

/* Neither --from, --to nor --phase narrows it. */
static inline bool gt_sees_whole_run(const struct gt_run *run)
{
    return !run->is_window && !run->request->phase;
}

static inline uint64_t gt_wall_ns(const struct gt_rank *rank)
{
    return rank->data.totals.overall.wall_ns;
}

/* Whether wanted is this name, as any report prints it: namespaces and "()" may be left out. */
bool gt_is_phase_named(const char *name, const char *wanted);
/* Whether --phase names this one. */
bool gt_is_requested_phase(const struct gt_run *run, const char *name);
/* NULL once that thread has ended. */
const struct gt_thread_row *gt_lead_thread(const struct gt_rank *rank);
/* The call that the rank's lead thread was in when its trace ends, or NULL. */
const char *gt_last_call(const struct gt_rank *rank);
/* When the rank entered MPI_Finalize, in the time of its totals, or 0 if it has not. */
uint64_t gt_finalize_entry(const struct gt_rank *rank);
/* The rank with the most time outside communication and start-up: the one that others wait for. */
const struct gt_rank *gt_slowest_rank(const struct gt_run *run);
/* How many threads were doing work, on average. */
double gt_busy_threads(const struct gt_rank *rank);
/* Its MPI and CUDA calls, on all threads. */
uint64_t gt_call_count(const struct gt_rank *rank);
/* NULL for a rank that is not traced or not selected. */
const struct gt_rank *gt_rank_numbered(const struct gt_run *run, uint64_t number);
