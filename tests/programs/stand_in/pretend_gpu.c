/* Plays CUDA work through the stand-in. The first argument picks the case. */
#include "gputrace.h"
#include "stand_in.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define CALL(name, ...) stand_in_call(CUPTI_DRIVER_TRACE_CBID_##name, __VA_ARGS__)
#define MILLISECOND UINT64_C(1000000)

enum {
    MEBIBYTE = 1 << 20
};

static int device;

static uint32_t launch(const char *kernel)
{
    return CALL(cuLaunchKernel, &(cuLaunchKernel_params){ 0 }, kernel, CUDA_SUCCESS);
}

static void record_kernel(const char *name, uint32_t correlation, uint64_t start, uint64_t end)
{
    CUpti_ActivityKernel4 record = { .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                     .name = name,
                                     .correlationId = correlation,
                                     .start = start,
                                     .end = end,
                                     .deviceId = (uint32_t)device,
                                     .gridX = 70000,
                                     .gridY = 65535,
                                     .gridZ = 3,
                                     .blockX = 1024,
                                     .blockY = 1,
                                     .blockZ = 1,
                                     .registersPerThread = 255,
                                     .staticSharedMemory = 100,
                                     .dynamicSharedMemory = 200000 };
    stand_in_record(&record, sizeof record);
}

static void synchronise(void)
{
    CALL(cuCtxSynchronize, NULL, NULL, CUDA_SUCCESS);
}

static void run_kernel(const char *name, uint64_t milliseconds)
{
    uint32_t correlation = launch(name);
    uint64_t start = stand_in_now();
    usleep(1000 * milliseconds);
    record_kernel(name, correlation, start, start + milliseconds * MILLISECOND);
    synchronise();
}

static void select_device(int ordinal)
{
    stand_in_select(device = ordinal);
}

/* 10 sound kernels, 2 with no times, 1 reversed, 4 dropped, and 3 that were never launched. */
static void bad_records(void)
{
    stand_in_start(1, 1);
    for (int i = 0; i < 4; i++)
        launch("solve");
    stand_in_drop(4);
    record_kernel("solve", launch("solve"), 0, 0);
    record_kernel("solve", launch("solve"), 0, stand_in_now());
    record_kernel("solve", launch("solve"), stand_in_now() + MILLISECOND, stand_in_now());
    for (int i = 0; i < 10; i++)
        run_kernel("solve", 2);
    uint64_t now = stand_in_now();
    for (uint32_t i = 0; i < 3; i++)
        record_kernel("stray", 5000 + i, now, now);
}

static void wrapped_ids(void)
{
    stand_in_start(1, UINT32_MAX - 9);
    gputrace_begin("loop");
    for (int i = 0; i < 20; i++)
        run_kernel("solve", 2);
    gputrace_end();
}

static void record_brief_kernel(uint32_t correlation)
{
    uint64_t now = stand_in_now();
    record_kernel("tiny", correlation, now - 1, now);
}

/* Ten rounds of 950 graphs of 1,000 kernels, and 50,000 kernels more. */
static void ten_million(void)
{
    stand_in_start(1, 1);
    for (int round = 1; round <= 10; round++) {
        for (int i = 0; i < 950; i++) {
            uint32_t graph = CALL(cuGraphLaunch, &(cuGraphLaunch_params){ 0 }, NULL, CUDA_SUCCESS);
            for (int node = 0; node < 1000; node++)
                record_brief_kernel(graph);
        }
        for (int i = 0; i < 50000; i++)
            record_brief_kernel(launch("tiny"));
        synchronise();
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        printf("round%d %ld\n", round, usage.ru_maxrss * 1024);
    }
}

static void many_launches(void)
{
    stand_in_start(1, 1);
    for (int i = 0; i < 4100000; i++)
        record_brief_kernel(launch("tiny"));
    synchronise();
}

static void allocate(size_t bytes)
{
    CUpti_ActivityMemory2 record = { .kind = CUPTI_ACTIVITY_KIND_MEMORY2,
                                     .memoryKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                                     .memoryOperationType =
                                         CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_ALLOCATION,
                                     .bytes = bytes,
                                     .deviceId = (uint32_t)device,
                                     .contextId = (uint32_t)device + 1,
                                     .timestamp = stand_in_now() };
    stand_in_record(&record, sizeof record);
}

/* Of four GPUs, the first computes for 100 ms while the second does for 50. */
static void two_gpus(void)
{
    stand_in_start(4, 1);
    allocate(3 * (size_t)MEBIBYTE);
    stand_in_destroy_context();
    allocate(2 * (size_t)MEBIBYTE);
    uint32_t first = launch("long");
    select_device(1);
    allocate(5 * (size_t)MEBIBYTE);
    uint32_t second = launch("short");
    uint64_t start = stand_in_now();
    usleep(100000);
    record_kernel("short", second, start, start + 50 * MILLISECOND);
    select_device(0);
    record_kernel("long", first, start, start + 100 * MILLISECOND);
}

static void record_counter(CUpti_ActivityUnifiedMemoryCounterKind kind, uint64_t value,
                           uint64_t start, uint64_t milliseconds)
{
    CUpti_ActivityUnifiedMemoryCounter2 record = { .kind =
                                                       CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER,
                                                   .counterKind = kind,
                                                   .value = value,
                                                   .start = start,
                                                   .end = start + milliseconds * MILLISECOND };
    stand_in_record(&record, sizeof record);
}

/*
 * A kernel of 100 ms faults from 10 to 40. Pages move from 30 to 50, so for 10 ms in the fault,
 * and for 10 ms hidden. Later the host waits 5 ms for pages, and hears of it a flush too late.
 */
static void migrations(void)
{
    stand_in_start(1, 1);
    CALL(cuMemAllocManaged, &(cuMemAllocManaged_params){ .bytesize = MEBIBYTE }, NULL,
         CUDA_SUCCESS);
    gputrace_begin("stalled");
    uint32_t correlation = launch("solve");
    gputrace_end();
    uint64_t start = stand_in_now();
    usleep(100000);
    record_counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT, 7,
                   start + 10 * MILLISECOND, 30);
    record_counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD, MEBIBYTE,
                   start + 30 * MILLISECOND, 20);
    record_kernel("solve", correlation, start, start + 100 * MILLISECOND);
    cuptiActivityFlushAll(0);
    gputrace_begin("reading");
    start = stand_in_now();
    usleep(5000);
    gputrace_end();
    synchronise();
    run_kernel("solve", 0);
    cuptiActivityFlushAll(0);
    record_counter(CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH, 4096, start, 5);
}

static void upload(const void *host, CUresult result)
{
    uint32_t correlation =
        CALL(cuMemcpyHtoD_v2, &(cuMemcpyHtoD_v2_params){ .srcHost = host, .ByteCount = MEBIBYTE },
             NULL, result);
    CUpti_ActivityMemcpy3 record = { .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                     .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                                     .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
                                     .bytes = MEBIBYTE,
                                     .correlationId = correlation,
                                     .start = stand_in_now() };
    record.end = record.start + 2 * MILLISECOND;
    usleep(2000);
    if (result == CUDA_SUCCESS)
        stand_in_record(&record, sizeof record);
}

/* The grid changes everywhere but on its boundary. The last uploads are of pages that none may
 * read. */
static void uploads(void)
{
    static double matrix[MEBIBYTE / sizeof(double)];
    static double grid[256][512];
    stand_in_start(1, 1);
    for (int step = 1; step <= 11; step++) {
        upload(matrix, CUDA_SUCCESS);
        for (int row = 1; row < 255; row++)
            for (int column = 8; column < 504; column++)
                grid[row][column] = step;
        upload(grid, CUDA_SUCCESS);
        run_kernel("solve", 5);
    }
    void *forbidden = mmap(NULL, MEBIBYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 2; i++)
        upload(forbidden, CUDA_ERROR_INVALID_VALUE);
    CALL(cuStreamQuery, &(cuStreamQuery_params){ 0 }, NULL, CUDA_ERROR_NOT_READY);
}

static void ignore(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                   const void *details)
{
    (void)data, (void)domain, (void)id, (void)details;
}

static void subscribe(void)
{
    CUpti_SubscriberHandle handle;
    printf("refused %d\n", cuptiSubscribe(&handle, ignore, NULL) != CUPTI_SUCCESS);
}

static void profiler_first(void)
{
    subscribe();
    stand_in_start(1, 1);
}

static void profiler_later(void)
{
    stand_in_start(1, 1);
    run_kernel("solve", 2);
    subscribe();
    launch("solve");
}

static void no_device(void)
{
    stand_in_start(0, 1);
    volatile double sum = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC * 6 / 10; clock() < end;)
        for (int i = 0; i < 100000; i++)
            sum = sum + i;
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = { { "bad-records", bad_records },
                  { "wrapped-ids", wrapped_ids },
                  { "ten-million", ten_million },
                  { "many-launches", many_launches },
                  { "two-gpus", two_gpus },
                  { "migrations", migrations },
                  { "uploads", uploads },
                  { "profiler-first", profiler_first },
                  { "profiler-later", profiler_later },
                  { "no-device", no_device } };
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(arguments[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
