/*
 * usage: gpu_faults FINDING faulty|fixed
 * A loop with one fault, and its twin without. It prints what the fault cost by its own clock.
 */
#include "support.cuh"

#include <vector>

#define OMPI_SKIP_MPICXX
#include <mpi.h>

static bool is_faulty;
static int blocks;
static double cost;

__global__ void relax(long long microseconds)
{
    spin_for(microseconds);
}

__global__ void bump(char *pages, size_t bytes)
{
    for (size_t i = 64 * (blockIdx.x * blockDim.x + threadIdx.x); i < bytes;
         i += 64 * gridDim.x * blockDim.x)
        pages[i]++;
}

/* The points of a quarter circle, among those of a square. */
__global__ void count_hits(unsigned long long *hits, long points)
{
    unsigned long long state = 1 + blockIdx.x * blockDim.x + threadIdx.x, inside = 0;
    for (long i = 0; i < points / (gridDim.x * blockDim.x); i++) {
        state = state * 6364136223846793005ULL + 1442695040888963407ULL;
        float x = (state >> 40) / 16777216.0f, y = (state >> 16 & 0xffffff) / 16777216.0f;
        inside += x * x + y * y < 1;
    }
    atomicAdd(hits, inside);
}

static void compute(long long microseconds)
{
    relax<<<blocks, 128>>>(microseconds);
    CHECK(cudaDeviceSynchronize());
}

/* A macro, so that the place of a fault is the line that has it. */
#define TIMED(...)                                                                                 \
    do {                                                                                           \
        double start = now();                                                                      \
        __VA_ARGS__;                                                                               \
        cost += now() - start;                                                                     \
    } while (0)

#define UPLOAD(to, from, bytes) CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice))
#define DOWNLOAD(to, from, bytes) CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost))

static void transfer_bound()
{
    const size_t bytes = 64 * mebibyte;
    char *host = pinned(bytes), *device = on_device(bytes);
    for (int step = 0; step < 300; step++) {
        compute(500);
        if (is_faulty || step == 299)
            TIMED(DOWNLOAD(host, device, bytes)); /* transfer-bound */
    }
}

static void repeated_transfer()
{
    const size_t bytes = 64 * mebibyte;
    char *matrix = pinned(bytes), *right_side = pinned(mebibyte), *device = on_device(bytes);
    for (int step = 0; step < 200; step++) {
        if (is_faulty || step == 0)
            TIMED(UPLOAD(device, matrix, bytes)); /* repeated-transfer */
        right_side[0] = (char)step;
        UPLOAD(device, right_side, mebibyte);
        compute(2000);
    }
}

static void pageable_transfer()
{
    const size_t bytes = 16 * mebibyte;
    char *host = is_faulty ? (char *)memset(malloc(bytes), 1, bytes) : pinned(bytes);
    char *device = on_device(bytes);
    for (int step = 0; step < 200; step++) {
        host[0] = (char)step;
        TIMED(UPLOAD(device, host, bytes); CHECK(cudaDeviceSynchronize())); /* pageable-transfer */
        compute(2000);
    }
}

static void small_transfers()
{
    const size_t values = 200, size = is_faulty ? 8 : 8 * values;
    char *host = pinned(8 * values), *device = on_device(8 * values);
    for (int step = 0; step < 200; step++) {
        compute(2000);
        for (size_t at = 0; at < 8 * values; at += size)
            TIMED(DOWNLOAD(host + at, device + at, size)); /* small-transfers */
    }
}

/* The twin copies as an MPI with CUDA support would, from device to device. */
static void host_staging()
{
    const size_t bytes = 8 * mebibyte;
    char *edge = pinned(bytes), *halo = pinned(bytes), *device = on_device(2 * bytes);
    MPI_Init(nullptr, nullptr);
    for (int step = 0; step < 200; step++) {
        compute(2000);
        if (!is_faulty) {
            CHECK(cudaMemcpy(device + bytes, device, bytes, cudaMemcpyDeviceToDevice));
            continue;
        }
        TIMED(DOWNLOAD(edge, device, bytes)); /* host-staging */
        MPI_Sendrecv(edge, bytes, MPI_BYTE, 0, 0, halo, bytes, MPI_BYTE, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
        TIMED(UPLOAD(device + bytes, halo, bytes)); /* host-staging */
    }
    MPI_Finalize();
}

static void managed_memory()
{
    const size_t bytes = 16 * mebibyte;
    char *pages;
    CHECK(cudaMallocManaged(&pages, bytes));
    for (int step = 0; step < 40; step++) {
        TIMED(for (size_t i = 0; is_faulty && i < bytes; i += 4096)
                  pages[i]++); /* managed-memory */
        TIMED(bump<<<blocks, 128>>>(pages, bytes);
              CHECK(cudaDeviceSynchronize())); /* managed-memory */
        compute(is_faulty ? 2000 : 15000);
    }
}

static void gpu_underfilled()
{
    const long points = 1L << (is_faulty ? 31 : 38);
    unsigned long long hits = 0, *device = on_device<unsigned long long>(sizeof hits);
    UPLOAD(device, &hits, sizeof hits);
    count_hits<<<1, 128>>>(device, 0);
    TIMED(count_hits<<<is_faulty ? 1 : 16 * blocks, 128>>>(device, points);
          CHECK(cudaDeviceSynchronize())); /* gpu-underfilled */
    DOWNLOAD(&hits, device, sizeof hits);
    printf("pi %f\n", 4.0 * hits / points);
}

static void launch_bound()
{
    for (int step = 0; step < 100; step++) {
        for (int part = 0; is_faulty && part < 1000; part++)
            TIMED(relax<<<blocks, 128>>>(0)); /* launch-bound */
        compute(2000);
    }
}

static void allocation_churn()
{
    char *scratch = nullptr;
    for (int step = 0; step < 200; step++) {
        if (is_faulty || step == 0)
            TIMED(CHECK(cudaFree(scratch));
                  CHECK(cudaMalloc(&scratch, 64 * mebibyte))); /* allocation-churn */
        compute(2000);
    }
}

__attribute__((noinline)) static void assemble(double seconds)
{
    volatile double sum = 0;
    for (double end = now() + seconds; now() < end;)
        for (int i = 0; i < 2000; i++)
            sum = sum + i; /* host-bound */
}

static void host_bound()
{
    for (int step = 0; step < 100; step++) {
        if (is_faulty)
            TIMED(assemble(0.004));
        compute(is_faulty ? 2000 : 4000);
    }
}

/* The fault is the number of ranks: each has its share of the work, and one GPU has them all. */
static void gpu_shared()
{
    int ranks;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 400; step++) {
        double share = 1, total;
        TIMED(compute(1000 / ranks);
              MPI_Allreduce(&share, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
    }
    cost -= 400 * 0.001 / ranks;
    MPI_Finalize();
}

/* Both poll and probe, which fails in healthy programs. */
static void cuda_error()
{
    void *memory;
    relax<<<blocks, 128>>>(300000);
    cudaStreamQuery(0);
    cudaDeviceEnablePeerAccess(0, 0);
    for (int i = 0; is_faulty && i < 3; i++)
        cudaMalloc(&memory, (size_t)1 << 50); /* cuda-error */
    if (is_faulty)
        relax<<<1, 5000>>>(0);
    CHECK(cudaDeviceSynchronize());
}

int main(int count, char **arguments)
{
    static const Case cases[] = { { "transfer-bound", transfer_bound },
                                  { "repeated-transfer", repeated_transfer },
                                  { "pageable-transfer", pageable_transfer },
                                  { "small-transfers", small_transfers },
                                  { "host-staging", host_staging },
                                  { "managed-memory", managed_memory },
                                  { "gpu-underfilled", gpu_underfilled },
                                  { "launch-bound", launch_bound },
                                  { "allocation-churn", allocation_churn },
                                  { "host-bound", host_bound },
                                  { "gpu-shared", gpu_shared },
                                  { "cuda-error", cuda_error } };
    if (count != 3)
        return 2;
    is_faulty = strcmp(arguments[2], "faulty") == 0;
    blocks = multiprocessors();
    compute(0);
    int status = run_case(cases, arguments[1]);
    printf("cost %f\n", cost);
    return status;
}
