#include "rank.h"

#include "unit.h"

struct gt_path test_paths[PATH_COUNT] = {
    [ROOT] = { ROOT, GT_PATH_ROOT, GT_HOST_COMPUTE, 0, 0 },
    [SOLVE] = { ROOT, GT_PATH_MARK, GT_HOST_COMPUTE, 0, 0 },
    [HALO] = { SOLVE, GT_PATH_MARK, GT_HOST_COMPUTE, 0, 0 },
    [OUTPUT] = { ROOT, GT_PATH_MARK, GT_HOST_COMPUTE, 0, 0 },
    [FUNCTION] = { ROOT, GT_PATH_FRAME, GT_HOST_COMPUTE, 0, 0x1234 },
    [INIT] = { ROOT, GT_PATH_MPI_CALL, GT_STARTUP, 0, GT_ROLE_INIT },
    [FINALIZE] = { ROOT, GT_PATH_MPI_CALL, GT_STARTUP, 0, GT_ROLE_FINALIZE },
    [FILE_WRITE] = { ROOT, GT_PATH_MPI_CALL, GT_IO, 0, GT_ROLE_NONE },
    [SEND] = { ROOT, GT_PATH_MPI_CALL, GT_COMMUNICATION, 0, GT_ROLE_POINT_TO_POINT },
    [RECV] = { ROOT, GT_PATH_MPI_CALL, GT_COMMUNICATION, 0, GT_ROLE_POINT_TO_POINT },
    [LAUNCH_CALL] = { ROOT, GT_PATH_CUDA_CALL, GT_CUDA_OVERHEAD, 0, GT_ROLE_LAUNCH },
    [COPY_CALL] = { ROOT, GT_PATH_CUDA_CALL, GT_TRANSFER, 0, GT_ROLE_LAUNCH },
    [STREAM_SYNC] = { ROOT, GT_PATH_CUDA_CALL, GT_CUDA_OVERHEAD, 0, GT_ROLE_SYNC_STREAM },
    [CONTEXT_SYNC] = { ROOT, GT_PATH_CUDA_CALL, GT_CUDA_OVERHEAD, 0, GT_ROLE_SYNC_CONTEXT },
    [EVENT_RECORD] = { ROOT, GT_PATH_CUDA_CALL, GT_CUDA_OVERHEAD, 0, GT_ROLE_RECORD_EVENT },
    [EVENT_SYNC] = { ROOT, GT_PATH_CUDA_CALL, GT_CUDA_OVERHEAD, 0, GT_ROLE_SYNC_EVENT },
    [KERNEL] = { ROOT, GT_PATH_KERNEL, GT_GPU_COMPUTE, 0, 0 },
    [OTHER_KERNEL] = { ROOT, GT_PATH_KERNEL, GT_GPU_COMPUTE, 0, 0 },
    [SOLVE_KERNEL] = { SOLVE, GT_PATH_KERNEL, GT_GPU_COMPUTE, 0, 0 },
    [MEMSET] = { ROOT, GT_PATH_MEMSET, GT_GPU_COMPUTE, 0, 0 },
    [COPY] = { ROOT, GT_PATH_COPY, GT_TRANSFER, 0, 0 },
    [OTHER_COPY] = { ROOT, GT_PATH_COPY, GT_TRANSFER, 0, 0 },
    [MPI_COPY] = { ROOT, GT_PATH_COPY, GT_COMMUNICATION, 0, GT_WORK_OF_MPI },
};

struct gt_fold fold;

static const struct gt_names names = { .paths = { test_paths, PATH_COUNT, PATH_COUNT } };
static struct gt_sweep view;
static uint32_t last_correlation;

int rank_set_up(void **state)
{
    (void)state;
    last_correlation = 0;
    return !gt_fold_init(&fold, &names, 10);
}

int rank_tear_down(void **state)
{
    (void)state;
    gt_fold_release(&fold);
    gt_sweep_release(&view);
    return 0;
}

void tell_event(struct gt_event event)
{
    event.end = gt_max(event.start, event.end);
    gt_fold_event(&fold, &event);
}

void call(uint32_t path, uint64_t start, uint64_t end)
{
    tell(.kind = GT_EVENT_CALL, .path = path, .start = start, .end = end, .details.count = 1);
}

void begin(uint32_t mark, uint64_t time)
{
    tell(.kind = GT_EVENT_BEGIN, .path = mark, .start = time, .details.count = 1);
}

void end(uint32_t mark, uint64_t time)
{
    tell(.kind = GT_EVENT_END, .path = mark, .start = time);
}

void compute_until(uint64_t time)
{
    tell(.kind = GT_EVENT_PROGRESS, .start = time);
}

uint32_t launch(uint32_t path, uint64_t time, uint32_t stream)
{
    tell(.kind = GT_EVENT_LAUNCH, .path = path, .start = time, .serial = ++last_correlation,
         .details = { .group = stream, .peer = 1 });
    return last_correlation;
}

void record(uint32_t correlation, uint32_t path, uint64_t start, uint64_t end)
{
    tell(.kind = GT_EVENT_WORK, .path = path, .start = start, .end = end, .serial = correlation,
         .details.count = 1);
}

void run_on_gpu(uint32_t path, uint64_t start, uint64_t end)
{
    record(launch(path, start, path), path, start, end);
}

void flush(void)
{
    tell(.kind = GT_EVENT_FLUSH);
}

static const struct gt_totals *take_view(bool is_final)
{
    assert_true(gt_fold_view(&fold, is_final, &view));
    assert_true(gt_vec_resize(&view.totals.paths, PATH_COUNT));
    return &view.totals;
}

const struct gt_totals *final_totals(void)
{
    return take_view(true);
}

const struct gt_totals *provisional_totals(void)
{
    return take_view(false);
}

struct gt_path_totals row(uint32_t path)
{
    return final_totals()->paths.items[path];
}

uint64_t time_in(enum gt_state state)
{
    const struct gt_totals *totals = final_totals();
    uint64_t sum = 0;
    for (size_t path = 0; path < PATH_COUNT; path++)
        if (test_paths[path].state == state)
            sum += totals->paths.items[path].charged_ns;
    return sum;
}

uint64_t settled_until(void)
{
    return fold.sweep.totals.overall.wall_ns;
}
