/*
 * Everything about one rank except its timeline: who it is, the names that it uses, and its
 * totals. Rows hold only 64-bit fields, which are stored by position: only append to a row or
 * an enum. A field named as text holds an index into the strings.
 */
#pragma once

#include "common/base/vec.h"

/* In order of precedence: an instant is in the first state that applies. */
enum gt_state {
    GT_GPU_COMPUTE,
    GT_TRANSFER,
    GT_STARTUP,
    GT_IO,
    GT_COMMUNICATION,
    GT_CUDA_OVERHEAD,
    GT_HOST_COMPUTE,
    GT_STATE_COUNT,
};

enum gt_path_kind {
    GT_PATH_ROOT,
    GT_PATH_MARK,
    GT_PATH_FRAME,
    GT_PATH_MPI_CALL,
    GT_PATH_CUDA_CALL,
    GT_PATH_KERNEL,
    GT_PATH_COPY,
    GT_PATH_MEMSET,
};

/* The detail of a mark. */
enum gt_mark_flag {
    GT_MARK_NUMBERED = 1 << 0, /* stands for names that end in a number */
    GT_MARK_LIBRARY = 1 << 1,  /* a library's range, not the program's */
};

/* The detail of GPU work. */
enum gt_work_flag {
    GT_WORK_OF_MPI = 1 << 0,   /* launched inside an MPI call */
    GT_WORK_PAGEABLE = 1 << 1, /* a copy whose host memory is not pinned */
    GT_WORK_REPEATED = 1 << 2, /* an upload of what the same place has uploaded before */
    GT_WORK_STAGED = 1 << 3,   /* a copy of a host buffer that MPI sends or has received */
    GT_WORK_SMALL = 1 << 4,    /* a copy of under GT_SMALL_COPY bytes */
    GT_WORK_MIGRATES = 1 << 5, /* pages of managed memory; under the root unless prefetched */
};

/* Below this, a copy's time is mostly latency. */
enum {
    GT_SMALL_COPY = 64 * 1024
};

enum gt_remark {
    GT_REMARK_DRIVER_ERROR, /* a CUDA call gave the program the error in code */
    GT_REMARK_RUNTIME_ERROR,
    GT_REMARK_DEVICE_BUFFER, /* an MPI call was given one */
    GT_REMARK_MANAGED_BUFFER,
    GT_REMARK_STRIDED_BUFFER, /* and it has gaps */
    GT_REMARK_MANAGED_MEMORY, /* from now on, pages may migrate with no launch */
    GT_REMARK_GPU_FAULTS,
    GT_REMARK_HOST_FAULTS,  /* path is the frame of the instruction that faulted, alone */
    GT_REMARK_JIT,          /* the driver compiled PTX */
    GT_REMARK_REALLOCATION, /* the call allocates again, with memory freed since its last time */
};

/* The detail of a call: what it means to the analysis. */
enum gt_role {
    GT_ROLE_NONE,
    GT_ROLE_INIT,
    GT_ROLE_FINALIZE,
    GT_ROLE_POINT_TO_POINT,
    GT_ROLE_COMPLETION,
    GT_ROLE_PROBE,
    GT_ROLE_ALL_TO_ALL, /* nobody leaves before all have entered */
    GT_ROLE_ONE_TO_ALL,
    GT_ROLE_ALL_TO_ONE,
    GT_ROLE_SOME_TO_SOME, /* any other collective: scans and neighbours */
    GT_ROLE_LAUNCH,
    GT_ROLE_SYNC_STREAM,
    GT_ROLE_SYNC_CONTEXT,
    GT_ROLE_SYNC_EVENT,
    GT_ROLE_RECORD_EVENT,
    GT_ROLE_AWAIT_EVENT,
};

/* Paths form a tree: marks, then frames, then a call, then the GPU work that it launched. */
struct gt_path {
    uint64_t parent; /* always a lower id; 0 is the root */
    uint64_t kind;
    uint64_t state;  /* where the time charged to this path goes */
    uint64_t name;   /* text; for a frame, the module */
    uint64_t detail; /* for a frame, an address inside the instruction, as its module is linked */
};

struct gt_module {
    uint64_t file_text;
    uint64_t build_id_text; /* hexadecimal; empty if it has none */
    uint64_t file_size;     /* these two stand in for a missing build id */
    uint64_t file_mtime_ns;
};

struct gt_names {
    GT_VEC(char *) strings;           /* 0 is "" */
    GT_VEC(struct gt_module) modules; /* 0 stands for code outside any file */
    GT_VEC(struct gt_path) paths;
};

/* One path's own figures, without its children's. */
struct gt_path_totals {
    uint64_t calls;
    uint64_t elapsed_ns; /* begin to end, on any thread or stream */
    uint64_t charged_ns; /* the rank's instants that belong here */
    uint64_t hidden_ns;  /* transfer or communication that ran under a higher state */
    uint64_t blocked_ns; /* the part of charged_ns that the thread spent off its core */
    uint64_t bytes_sent; /* for a copy or memset, its bytes */
    uint64_t bytes_received;
    uint64_t samples;
    uint64_t worker_samples;
    uint64_t unfinished;   /* launches that were still awaiting their record */
    uint64_t migration_ns; /* more instants that belong here, but as transfer: pages migrated */
    uint64_t faulting_ns;  /* of a kernel's instants of both kinds, those with a page fault open */
};

/* The calls that may wait, by path, communicator and size class. */
struct gt_wait_totals {
    uint64_t path;
    uint64_t group;
    uint64_t size_class;
    uint64_t calls;
    uint64_t sum_ns;
    uint64_t least_ns;
};

struct gt_message_totals {
    uint64_t peer;
    uint64_t size_class;
    uint64_t count;
    uint64_t bytes;
};

/* GPU work by path and device, and kernels also by shape, packed as in their events. */
struct gt_work_totals {
    uint64_t path;
    uint64_t device;
    uint64_t grid;
    uint64_t block;
    uint64_t registers;
    uint64_t shared_bytes;
    uint64_t calls;
    uint64_t elapsed_ns;
};

struct gt_remark_totals {
    uint64_t path;
    uint64_t remark;
    uint64_t code;
    uint64_t count;
    uint64_t bytes;
    uint64_t elapsed_ns;
    uint64_t first_ns;
};

/* One step of the coarse timeline. */
struct gt_slice {
    uint64_t mark; /* the marked phase at its middle */
    uint64_t state_ns[GT_STATE_COUNT];
};

struct gt_overall {
    uint64_t wall_ns;
    uint64_t slice_ns;
    uint64_t init_end_ns; /* these three are 0 until they happen */
    uint64_t finalize_start_ns;
    uint64_t finalize_end_ns;
    uint64_t lead_thread;
    uint64_t lead_calls;
    uint64_t estimated_ns;        /* settled while GPU records were still awaited */
    uint64_t late_work_ns;        /* GPU work that came after its time had been settled */
    uint64_t unrecorded_launches; /* kernels known to be over, for which no record came */
};

struct gt_totals {
    struct gt_overall overall;
    GT_VEC(struct gt_path_totals) paths; /* by path id */
    GT_VEC(struct gt_wait_totals) waits;
    GT_VEC(struct gt_message_totals) messages;
    GT_VEC(struct gt_slice) slices;
    GT_VEC(struct gt_work_totals) work;
    GT_VEC(struct gt_remark_totals) remarks;
};

/* Why a process counts as a rank. Of two with one rank number, the higher reason stands. */
enum gt_rank_reason {
    GT_NOT_A_RANK,
    GT_RANK_LAUNCHED,
    GT_RANK_SOLVER, /* Fortran, or holds device code */
    GT_RANK_INITIALISED,
};

enum gt_timeline_end {
    GT_TIMELINE_WHOLE,
    GT_TIMELINE_NOT_KEPT,
    GT_TIMELINE_CAPPED,
    GT_TIMELINE_DISK_FAILED,
    GT_TIMELINE_WINDOWED,
};

enum gt_answer {
    GT_UNKNOWN,
    GT_NO,
    GT_YES,
};

struct gt_process {
    uint64_t rank;
    uint64_t world_size; /* 0 if neither MPI nor a launcher said */
    uint64_t reason;
    uint64_t pid;
    uint64_t program_text;
    uint64_t host_text;
    uint64_t boot_id_text;
    uint64_t run_text;
    uint64_t origin_clock_ns; /* the rank's time 0 on CLOCK_MONOTONIC_RAW */
    uint64_t origin_real_ns;  /* and as the time of day */
    uint64_t complete;
    uint64_t cpu_ns; /* all of the program's threads */
    uint64_t tracer_cpu_ns;
    uint64_t peak_memory_bytes;
    uint64_t cores_text;
    uint64_t sample_period_ns;
    uint64_t timeline_end;
    uint64_t timeline_chunks; /* how many were made, written or not */
    uint64_t merged_paths;    /* times that a full table made a path merge into its parent */
    uint64_t lost_samples;
    uint64_t untraced_threads;
    uint64_t gpu_dropped_records;
    uint64_t gpu_untimed_records;
    uint64_t gpu_problem_text; /* why CUDA was used but not traced */
    uint64_t mpi_problem_text;
    uint64_t spawned;          /* by MPI_Comm_spawn, so its rank is of another world */
    uint64_t timeline_stop_ns; /* where a capped or failed timeline ends */
    uint64_t dropped_chunks;   /* because the disk was behind */
    uint64_t task;             /* a hash of its arguments and its first working folder */
    uint64_t run_key;          /* tells apart runs that got one name in different places, or 0 */
    uint64_t sampling_was_stopped; /* because the program took the signal */
};

struct gt_thread_row {
    uint64_t index;
    uint64_t system_id;
    uint64_t open_call; /* a path, or 0 */
    uint64_t open_since_ns;
};

struct gt_device {
    uint64_t ordinal;
    uint64_t uuid_text;
    uint64_t name_text;
    uint64_t peak_bytes;
    uint64_t multiprocessors;
    uint64_t capability; /* 90 for sm_90 */
    uint64_t memory_bytes;
};

enum gt_offload {
    GT_OFFLOAD_CUDA,
    GT_OFFLOAD_OPENACC,
    GT_OFFLOAD_OPENMP,
};

/* A binary that holds code for a GPU. */
struct gt_device_code {
    uint64_t file_text;
    uint64_t architectures_text; /* "sm_80 compute_80", or empty where they cannot be read */
    uint64_t offload;            /* as far as the file shows; only GCC's does */
};

/* How CUDA stood in the process. */
struct gt_cuda {
    uint64_t driver_version;         /* 12040 for 12.4; 0 if it was not initialised in our sight */
    uint64_t cupti_text;             /* the file */
    uint64_t job_gpus;               /* on this node, by Slurm's word */
    uint64_t mpi_support;            /* enum gt_answer: whether its MPI takes device buffers */
    uint64_t no_gpu_text;            /* what is known to keep it from any GPU */
    uint64_t migration_problem_text; /* why managed memory was used but not traced */
    uint64_t wrapped_ids;            /* times that the correlation ids started over */
    uint64_t orphan_records;         /* of GPU work whose launch was not seen, and so in no phase */
};

/*
 * How the threads fared between MPI_Init and MPI_Finalize, or in the whole run if it has neither.
 * All 0 where the kernel does not say.
 */
struct gt_usage {
    uint64_t running_ns; /* these three are the lead thread's */
    uint64_t queued_ns;  /* ready to run, but without a core */
    uint64_t asleep_ns;
    uint64_t workers_running_ns; /* summed over the program's other threads */
    uint64_t workers_queued_ns;
    uint64_t read_bytes; /* by the lead thread, through any descriptor */
    uint64_t written_bytes;
    uint64_t major_faults;
};

enum gt_sleep {
    GT_SLEEP_OTHER,
    GT_SLEEP_TIMER,
    GT_SLEEP_OUTPUT,
    GT_SLEEP_INPUT,
    GT_SLEEP_PAGING,
    GT_SLEEP_CHILD,  /* waiting for another process to end */
    GT_SLEEP_THREAD, /* or for a thread or a lock */
    GT_SLEEP_COUNT,
};

/* Where a tick found the lead thread asleep outside MPI and CUDA. */
struct gt_sleep_row {
    uint64_t path;
    uint64_t cause;
    uint64_t count;
};

/* A file that the rank opened and was seen to write from its start. */
struct gt_output_row {
    uint64_t file_text;
    uint64_t inode;
    uint64_t position; /* the furthest seen */
};

/* A message or a collective that a thread's open call may be waiting for. */
struct gt_awaited_row {
    uint64_t thread;
    uint64_t flags; /* GT_SENDS, GT_RECEIVES or GT_COLLECTIVE */
    uint64_t group;
    uint64_t peer;          /* or the root, plus one; 0 for any */
    uint64_t is_world_rank; /* else peer is a rank of the communicator */
    uint64_t tag;           /* or a collective's number of ranks, plus one; 0 for any */
};

/* A communicator that the rank holds, and its rank there. */
struct gt_comm_row {
    uint64_t group;
    uint64_t rank;
};

typedef GT_VEC(struct gt_comm_row) gt_comm_rows;

/* Later than any time in a run. */
#define GT_NEVER (UINT64_C(1) << 62)

/* A stretch for which GPUTRACE_WINDOW had the timeline kept. The timeline may hold more. */
struct gt_kept_window {
    uint64_t from_ns;
    uint64_t to_ns;
};

struct gt_snapshot {
    struct gt_process process;
    struct gt_names names;
    struct gt_totals totals;
    GT_VEC(struct gt_thread_row) threads;
    GT_VEC(struct gt_kept_window) windows; /* ascending */
    GT_VEC(struct gt_device) devices;      /* those that it used */
    GT_VEC(struct gt_device) visible_devices;
    GT_VEC(struct gt_device_code) device_code;
    struct gt_cuda cuda;
    struct gt_usage usage;
    GT_VEC(struct gt_sleep_row) sleeps;
    GT_VEC(struct gt_output_row) outputs;
    GT_VEC(struct gt_awaited_row) awaited;
    gt_comm_rows communicators;
};

/* No table in a file may be longer, and no rank number higher. */
enum {
    GT_MAX_ROWS = 1 << 18,
    GT_MAX_RANKS = 1 << 24,
};

static inline bool gt_is_call(const struct gt_path *path)
{
    return path->kind == GT_PATH_MPI_CALL || path->kind == GT_PATH_CUDA_CALL;
}

static inline bool gt_is_gpu_work(const struct gt_path *path)
{
    return path->kind >= GT_PATH_KERNEL && path->kind <= GT_PATH_MEMSET;
}

/* Appends to bytes. Returns false when memory runs out. */
bool gt_snapshot_encode(const struct gt_snapshot *snapshot, gt_bytes *bytes);
/* Fills a zeroed snapshot. On success every index in it is in range. Release it either way. */
bool gt_snapshot_decode(const uint8_t *bytes, size_t size, struct gt_snapshot *snapshot);
void gt_snapshot_release(struct gt_snapshot *snapshot);

bool gt_totals_copy(struct gt_totals *to, const struct gt_totals *from);
void gt_totals_release(struct gt_totals *totals);
