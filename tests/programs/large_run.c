/*
 * Makes up a run of any size, and prints how many events it holds.
 *
 *     large_run FOLDER RANKS STEPS [gpu] [unmarked]
 *
 * The ranks stand in a ring, 64 to a node, and each node has a clock of its own. In every step a
 * rank works for 3 to 4 ms, swaps 8,192 bytes with both neighbours, and joins an MPI_Allreduce.
 * Rank RANKS / 3 works for 4.5 ms. A step is 17 events: 6 fewer unmarked, and 6 more with a GPU.
 */
#include "rank_writer.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    RANKS_PER_NODE = 64,
    HALO_BYTES = 8192,
    WORLD = 1,
    STREAM = 7,
    /* Samples fall on this many lines, which gives a rank about as many paths as a real one has. */
    SAMPLED_LINES = 256,
    LINES_PER_FUNCTION = 1000,
};

/* In nanoseconds. */
enum {
    INIT_END = 20000000,
    LEAST_WORK = 3000000,
    WORK_SCATTER = 1000000,
    SLOW_WORK = 4500000,
    SHORT_CALL = 1000,
    LATENCY = 5000,
    STEP = SLOW_WORK + 4 * LATENCY,
};

enum function {
    MAIN,
    SOLVE,
    SPMV,
    EXCHANGE_HALO,
    DOT,
    FUNCTION_COUNT,
};

static const char *const function_names[] = { "main", "solve", "spmv", "exchange_halo", "dot" };
static const char build_id[] = "00";
static const uint64_t a_day_in_2025_ns = 1750000000 * GT_SECOND;

static struct {
    uint64_t ranks;
    uint64_t steps;
    bool has_gpu;
    bool is_unmarked;
    uint64_t events;
} job;

static struct rank_writer writer;

static struct rank {
    uint64_t number;
    uint64_t now;
    uint32_t requests;
    uint32_t step, spmv, halo, first_line;
    uint32_t init, finalize, receive, send, wait, reduce;
    uint32_t launch, kernel, copy_call, copy;
} rank;

static uint32_t named(uint32_t parent, enum gt_path_kind kind, enum gt_state state,
                      const char *name, enum gt_role role)
{
    return rank_writer_path(
        &writer, (struct gt_path){ parent, kind, state, rank_writer_text(&writer, name), role });
}

static uint32_t mark(uint32_t parent, const char *name)
{
    return job.is_unmarked ? 0 : named(parent, GT_PATH_MARK, GT_HOST_COMPUTE, name, 0);
}

static uint32_t frame(uint32_t parent, enum function function, uint64_t line)
{
    uint64_t address = (uint64_t)function * LINES_PER_FUNCTION + line;
    return rank_writer_path(&writer,
                            (struct gt_path){ parent, GT_PATH_FRAME, GT_HOST_COMPUTE, 1, address });
}

/* The frame of solve that calls the function. */
static uint32_t caller_of(uint32_t phase, enum function function)
{
    static uint32_t in_main;
    if (phase || function == SPMV)
        in_main = frame(phase, MAIN, 20);
    return frame(in_main, SOLVE, 10 * (uint64_t)function);
}

static uint32_t mpi(uint32_t parent, const char *name, enum gt_role role)
{
    enum gt_state state = role <= GT_ROLE_FINALIZE ? GT_STARTUP : GT_COMMUNICATION;
    return named(parent, GT_PATH_MPI_CALL, state, name, role);
}

static void add_gpu_paths(uint32_t caller)
{
    rank.launch = named(frame(caller, SPMV, 1), GT_PATH_CUDA_CALL, GT_CUDA_OVERHEAD,
                        "cuLaunchKernel", GT_ROLE_LAUNCH);
    rank.kernel = named(rank.launch, GT_PATH_KERNEL, GT_GPU_COMPUTE, "spmv_kernel", 0);
    rank.copy_call = named(frame(caller, SPMV, 2), GT_PATH_CUDA_CALL, GT_TRANSFER, "cuMemcpyDtoH",
                           GT_ROLE_LAUNCH);
    rank.copy = named(rank.copy_call, GT_PATH_COPY, GT_TRANSFER, "DtoH", 0);
    gt_vec_add(&writer.snapshot.devices,
               ((struct gt_device){ .name_text = rank_writer_text(&writer, "made-up GPU") }));
}

static void add_paths(void)
{
    struct gt_module module = { .file_text = rank_writer_text(&writer, "made-up"),
                                .build_id_text = rank_writer_text(&writer, build_id) };
    gt_vec_add(&writer.snapshot.names.modules, module);
    rank.init = mpi(frame(0, MAIN, 10), "MPI_Init", GT_ROLE_INIT);
    rank.finalize = mpi(frame(0, MAIN, 30), "MPI_Finalize", GT_ROLE_FINALIZE);
    rank.step = mark(0, "step");
    rank.spmv = mark(rank.step, "spmv");
    rank.halo = mark(rank.step, "exchange_halo");

    uint32_t caller = caller_of(rank.spmv, SPMV);
    rank.first_line = caller + 1;
    for (uint64_t line = 0; line < SAMPLED_LINES; line++)
        frame(caller, SPMV, 10 + line);
    if (job.has_gpu)
        add_gpu_paths(caller);
    caller = caller_of(rank.halo, EXCHANGE_HALO);
    rank.receive = mpi(frame(caller, EXCHANGE_HALO, 10), "MPI_Irecv", GT_ROLE_POINT_TO_POINT);
    rank.send = mpi(frame(caller, EXCHANGE_HALO, 11), "MPI_Isend", GT_ROLE_POINT_TO_POINT);
    rank.wait = mpi(frame(caller, EXCHANGE_HALO, 13), "MPI_Waitall", GT_ROLE_COMPLETION);
    caller = caller_of(rank.step, DOT);
    rank.reduce = mpi(frame(caller, DOT, 10), "MPI_Allreduce", GT_ROLE_ALL_TO_ALL);
}

static void add(struct gt_event event)
{
    event.start = event.start ? event.start : rank.now;
    event.end = gt_max(event.start, event.end);
    rank_writer_event(&writer, &event);
    job.events++;
}

static void call_until(uint64_t end, uint32_t path, uint32_t serial, struct gt_details details)
{
    details.count = 1;
    add((struct gt_event){ .end = end, .path = path, .serial = serial, .details = details });
    rank.now = end;
}

static void cross(enum gt_event_kind kind, uint32_t phase)
{
    if (phase)
        add((struct gt_event){
            .kind = kind, .path = phase, .details.count = kind == GT_EVENT_BEGIN });
}

static uint64_t work_end(uint64_t number, uint64_t step)
{
    uint64_t scattered = LEAST_WORK + gt_hash_pair(number, step) % WORK_SCATTER;
    return INIT_END + step * STEP + (number == job.ranks / 3 ? SLOW_WORK : scattered);
}

/* The call lasts until call_end, and the work that it starts runs from start to end. */
static struct gt_event submit(uint32_t call, uint64_t call_end, struct gt_event work)
{
    struct gt_details stream = { .group = STREAM, .peer = 1 };
    work.kind = GT_EVENT_WORK;
    work.serial = ++rank.requests;
    work.details.count = 1;
    work.details.group = STREAM;
    add((struct gt_event){
        .kind = GT_EVENT_LAUNCH, .path = work.path, .serial = work.serial, .details = stream });
    call_until(call_end, call, 0, stream);
    return work;
}

static void work_on_gpu(uint64_t end)
{
    uint64_t kernel_end = end - LEAST_WORK / 10;
    struct gt_event kernel = { .start = rank.now + LATENCY,
                               .end = kernel_end,
                               .path = rank.kernel };
    struct gt_event copy = {
        .start = kernel_end, .end = end, .path = rank.copy, .details.sent = HALO_BYTES
    };
    kernel = submit(rank.launch, kernel.start, kernel);
    copy = submit(rank.copy_call, end, copy);
    add(kernel);
    add(copy);
}

static void work(uint64_t step)
{
    cross(GT_EVENT_BEGIN, rank.spmv);
    uint32_t line = rank.first_line + gt_hash_pair(step, rank.number) % SAMPLED_LINES;
    add((struct gt_event){ .kind = GT_EVENT_SAMPLE, .path = line, .details.count = 1 });
    if (job.has_gpu)
        work_on_gpu(work_end(rank.number, step));
    rank.now = work_end(rank.number, step);
    cross(GT_EVENT_END, rank.spmv);
}

/* Requests 0 and 1 receive from the left and the right, and 2 and 3 send there. */
static struct gt_details halo_message(uint32_t request, uint16_t flags)
{
    bool sends = request >= 2;
    uint64_t peer = (rank.number + (request % 2 ? 1 : job.ranks - 1)) % job.ranks;
    struct gt_details details = {
        .group = WORLD, .peer = (int32_t)peer, .tag = (int32_t)(request + sends) % 2, .flags = flags
    };
    if (sends && flags == GT_POSTS) {
        details.flags |= GT_SENDS;
        details.sent = HALO_BYTES;
        details.size_class = gt_size_class(HALO_BYTES);
    } else if (!sends) {
        details.flags |= GT_RECEIVES;
        details.received = flags == GT_COMPLETES ? HALO_BYTES : 0;
    }
    return details;
}

static void exchange_halo(uint64_t step)
{
    const uint32_t paths[] = { rank.receive, rank.receive, rank.send, rank.send };
    uint32_t first = rank.requests + 1;
    cross(GT_EVENT_BEGIN, rank.halo);
    for (uint32_t request = 0; request < GT_COUNT(paths); request++)
        call_until(rank.now + SHORT_CALL, paths[request], ++rank.requests,
                   halo_message(request, GT_POSTS));
    uint64_t last = gt_max(work_end((rank.number + 1) % job.ranks, step),
                           work_end((rank.number + job.ranks - 1) % job.ranks, step));
    uint64_t end = gt_max(rank.now, last + GT_COUNT(paths) * SHORT_CALL) + LATENCY;
    for (uint32_t request = 0; request < GT_COUNT(paths); request++)
        add((struct gt_event){ .kind = GT_EVENT_MESSAGE,
                               .start = end,
                               .path = paths[request],
                               .serial = first + request,
                               .details = halo_message(request, GT_COMPLETES) });
    call_until(end, rank.wait, 0,
               (struct gt_details){ .peer = GT_NO_PEER, .size_class = gt_size_class(HALO_BYTES) });
    cross(GT_EVENT_END, rank.halo);
}

static void take_step(uint64_t step)
{
    const uint64_t steps_per_flush = 250 * GT_MILLISECOND / STEP;
    cross(GT_EVENT_BEGIN, rank.step);
    work(step);
    exchange_halo(step);
    call_until(INIT_END + (step + 1) * STEP, rank.reduce, 0,
               (struct gt_details){ .sent = sizeof(double),
                                    .received = sizeof(double),
                                    .group = WORLD,
                                    .peer = GT_NO_PEER,
                                    .tag = (int32_t)job.ranks,
                                    .flags = GT_COLLECTIVE,
                                    .size_class = gt_size_class(sizeof(double)) });
    cross(GT_EVENT_END, rank.step);
    if (job.has_gpu && ((step + 1) % steps_per_flush == 0 || step + 1 == job.steps))
        add((struct gt_event){ .kind = GT_EVENT_FLUSH });
}

static void describe_process(void)
{
    char host[32];
    uint64_t node = rank.number / RANKS_PER_NODE;
    gt_format(host, sizeof host, "node%" PRIu64, node);
    writer.snapshot.process = (struct gt_process){
        .rank = rank.number,
        .world_size = job.ranks,
        .reason = GT_RANK_INITIALISED,
        .program_text = rank_writer_text(&writer, "made-up"),
        .host_text = rank_writer_text(&writer, host),
        .origin_clock_ns = GT_SECOND,
        .origin_real_ns = a_day_in_2025_ns + gt_hash_pair(node, 0) % GT_MILLISECOND,
        .complete = true,
        .cpu_ns = INIT_END + job.steps * STEP,
        .sample_period_ns = 4 * GT_MILLISECOND,
    };
}

static bool write_rank(const char *folder, uint64_t number)
{
    const struct gt_details plain = { .peer = GT_NO_PEER };
    char stem[PATH_MAX];
    rank = (struct rank){ .number = number };
    rank_writer_begin(&writer);
    describe_process();
    add_paths();
    call_until(INIT_END, rank.init, 0, plain);
    for (uint64_t step = 0; step < job.steps; step++)
        take_step(step);
    call_until(rank.now + GT_MILLISECOND, rank.finalize, 0, plain);
    gt_format(stem, sizeof stem, "%s/rank%" PRIu64 "-1", folder, number);
    return rank_writer_finish(&writer, stem);
}

/* There is no binary to take names from, so the run comes with them already saved. */
static bool write_symbols(const char *folder)
{
    char path[PATH_MAX];
    gt_bytes bytes = { 0 };
    gt_vec_resize(&bytes, sizeof(struct gt_frame));
    for (uint64_t address = 0; address < (uint64_t)FUNCTION_COUNT * LINES_PER_FUNCTION; address++) {
        gt_append_varint(&bytes, gt_hash_text(build_id, 0));
        gt_append_varint(&bytes, address);
        gt_append_varint(&bytes, 1);
        gt_append_string(&bytes, function_names[address / LINES_PER_FUNCTION]);
        gt_append_string(&bytes, "solver.f90");
        gt_append_varint(&bytes, address);
    }
    gt_frame_seal((struct gt_frame){ .type = GT_FRAME_SYMBOLS, .sequence = 1 }, bytes.items,
                  bytes.count);
    gt_format(path, sizeof path, "%s/symbols", folder);
    bool written = gt_replace_file(path, bytes.items, bytes.count);
    gt_vec_release(&bytes);
    return written;
}

static bool read_arguments(int count, char **arguments)
{
    for (int i = 4; i < count; i++) {
        if (!gt_matches(arguments[i], "gpu unmarked"))
            return false;
        *(gt_same(arguments[i], "gpu") ? &job.has_gpu : &job.is_unmarked) = true;
    }
    return count >= 4 && gt_parse_count(arguments[2], &job.ranks) &&
           gt_parse_count(arguments[3], &job.steps) && job.ranks && job.ranks <= GT_MAX_RANKS;
}

int main(int count, char **arguments)
{
    if (!read_arguments(count, arguments)) {
        (void)fputs("usage: large_run FOLDER RANKS STEPS [gpu] [unmarked]\n", stderr);
        return 2;
    }
    const char *folder = arguments[1];
    bool written = gt_make_folders(folder) && write_symbols(folder);
    for (uint64_t number = 0; written && number < job.ranks; number++)
        written = write_rank(folder, number);
    if (written)
        printf("events %" PRIu64 "\n", job.events);
    else
        perror(folder);
    return !written;
}
