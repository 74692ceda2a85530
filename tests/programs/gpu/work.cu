/* GPU work whose counts, bytes and durations are known. The first argument picks the case. */
#include "support.cuh"

#include <csignal>
#include <cuda_profiler_api.h>
#include <dlfcn.h>
#include <malloc.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define OMPI_SKIP_MPICXX
#include <mpi.h>

__global__ void spin(long long milliseconds)
{
    spin_for(1000 * milliseconds);
}

template <typename T> __global__ void increment(T *value)
{
    *value += 1;
}

static void counts()
{
    char *first = on_device(8 * mebibyte);
    char *second = on_device(4 * mebibyte);
    std::vector<char> host(mebibyte);
    CHECK(cudaMemset(first, 0, 4096));
    for (int i = 0; i < 7; i++)
        CHECK(cudaMemcpy(first, host.data(), mebibyte, cudaMemcpyHostToDevice));
    for (int i = 0; i < 5000; i++)
        increment<<<1, 1>>>((int *)first);
    for (int i = 0; i < 3; i++)
        CHECK(cudaMemcpy(second, first, 1000, cudaMemcpyDeviceToDevice));
    int result = 0;
    CHECK(cudaMemcpy(&result, second, sizeof result, cudaMemcpyDeviceToHost));
    CHECK(cudaFree(first));
    on_device(2 * mebibyte);
    /* Too many threads: it fails, and must leave no launch waiting for a record. */
    increment<<<1, 100000>>>((int *)second);
    printf("result %d\nrefused %d\n", result, cudaGetLastError() != cudaSuccess);
}

static void overlap()
{
    cudaStream_t computing, copying;
    char *host = pinned(256 * mebibyte);
    char *device = on_device(256 * mebibyte);
    CHECK(cudaStreamCreateWithFlags(&computing, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&copying, cudaStreamNonBlocking));
    spin<<<1, 1, 0, computing>>>(0);
    CHECK(cudaDeviceSynchronize());

    gputrace_begin("launch");
    spin<<<1, 1, 0, computing>>>(700);
    gputrace_end();
    usleep(100000);
    gputrace_begin("upload");
    CHECK(cudaMemcpyAsync(device, host, 256 * mebibyte, cudaMemcpyHostToDevice, copying));
    gputrace_end();
    gputrace_begin("await");
    CHECK(cudaDeviceSynchronize());
    gputrace_end();
}

static void graph()
{
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    double *value = on_device<double>(sizeof(double));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    increment<<<1, 1, 0, stream>>>(value);
    spin<<<1, 1, 0, stream>>>(2);
    increment<<<1, 1, 0, stream>>>(value);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&executable, captured, 0));
    gputrace_begin("replay");
    for (int i = 0; i < 400; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    gputrace_end();
    CHECK(cudaStreamSynchronize(stream));
}

static void launch_from_worker()
{
    int *value = on_device<int>(sizeof(int));
    gputrace_begin("worker");
    for (int i = 0; i < 20000; i++)
        increment<<<1, 1, 0, cudaStreamPerThread>>>(value);
    gputrace_end();
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
}

static void threads()
{
    std::vector<std::thread> workers;
    for (int i = 0; i < 4; i++)
        workers.emplace_back(launch_from_worker);
    for (std::thread &worker : workers)
        worker.join();
}

/* Nothing follows cuInit to show where it ended. */
static void idle_after_init()
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    double start = now();
    ((int (*)(unsigned))dlsym(driver, "cuInit"))(0);
    printf("init %f\n", now() - start);
    sleep(2);
}

static void killed()
{
    int *value = on_device<int>(sizeof(int));
    for (int i = 0; i < 1000; i++)
        increment<<<1, 1>>>(value);
    CHECK(cudaDeviceSynchronize());
    usleep(600000);
    spin<<<1, 1>>>(4000);
    alarm(2);
    CHECK(cudaDeviceSynchronize());
}

/* Rank 0 computes and then copies while rank 1 waits. It prints when each part began. */
static void intervals()
{
    int rank;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<char> host(64 * mebibyte);
    char *device = on_device(host.size());
    spin<<<1, 1>>>(0);
    CHECK(cudaDeviceSynchronize());
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    gputrace_begin("measured");
    if (rank == 0) {
        spin<<<1, 1>>>(600);
        CHECK(cudaDeviceSynchronize());
        printf("kernel %f\n", now() - start);
        while (now() - start < 1.2)
            CHECK(cudaMemcpy(device, host.data(), host.size(), cudaMemcpyHostToDevice));
        printf("copy %f\n", now() - start);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    while (now() - start < 1.8)
        continue;
    gputrace_end();
    MPI_Finalize();
}

/* Prints how many kernels have finished, and when, until it is killed. */
static void endless()
{
    int *value = on_device<int>(sizeof(int));
    for (long done = 200;; done += 200) {
        for (int i = 0; i < 200; i++)
            increment<<<1, 1>>>(value);
        CHECK(cudaDeviceSynchronize());
        printf("%ld %f\n", done, now());
        fflush(stdout);
    }
}

/* Once the records in flight, a few hundred bytes each, are delivered and their buffers freed. */
static void print_resident_memory(const char *name)
{
    sleep(1);
    malloc_trim(0);
    long size, resident;
    FILE *file = fopen("/proc/self/statm", "r");
    if (fscanf(file, "%ld %ld", &size, &resident) == 2)
        printf("%s %ld\n", name, resident * sysconf(_SC_PAGESIZE));
    fclose(file);
}

/* Ten rounds of 950 graphs of 1,000 kernels, and 50,000 kernels more. */
static void ten_million()
{
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    int *value = on_device<int>(sizeof(int));
    CHECK(cudaMemset(value, 0, sizeof(int)));
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 1000; i++)
        increment<<<1, 1, 0, stream>>>(value);
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&executable, captured, 0));
    for (int round = 1; round <= 10; round++) {
        for (int i = 1; i <= 950; i++) {
            CHECK(cudaGraphLaunch(executable, stream));
            if (i % 50 == 0)
                CHECK(cudaStreamSynchronize(stream));
        }
        for (int i = 0; i < 50000; i++)
            increment<<<1, 1, 0, stream>>>(value);
        CHECK(cudaStreamSynchronize(stream));
        if (round == 3 || round == 10)
            print_resident_memory(round == 3 ? "early" : "late");
    }
    int result = 0;
    CHECK(cudaMemcpy(&result, value, sizeof result, cudaMemcpyDeviceToHost));
    printf("result %d\n", result);
}

/* Each rank passes 20 messages of 1 MiB from each kind of buffer to the next rank. */
static void device_messages()
{
    int rank, ranks;
    MPI_Datatype every_other;
    char *managed;
    char *device = on_device(4 * mebibyte);
    CHECK(cudaMallocManaged(&managed, 4 * mebibyte));
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Type_vector(16, mebibyte / 16, mebibyte / 8, MPI_BYTE, &every_other);
    MPI_Type_commit(&every_other);
    CHECK(cudaMemset(device, 1 + rank, 2 * mebibyte));
    CHECK(cudaDeviceSynchronize());
    auto pass = [&](const char *phase, char *buffer, int count, MPI_Datatype type) {
        gputrace_begin(phase);
        for (int i = 0; i < 20; i++)
            MPI_Sendrecv(buffer, count, type, (rank + 1) % ranks, 0, buffer + 2 * mebibyte, count,
                         type, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        gputrace_end();
    };
    pass("device", device, mebibyte, MPI_BYTE);
    pass("strided", device, 1, every_other);
    pass("managed", managed, mebibyte, MPI_BYTE);
    char arrived = 0;
    CHECK(cudaMemcpy(&arrived, device + 2 * mebibyte, 1, cudaMemcpyDeviceToHost));
    printf("rank%d %d\n", rank, arrived);
    MPI_Finalize();
}

/* The uploads are refused or read managed pages, and looking at them must do neither harm. */
static void awkward_uploads()
{
    char *managed;
    char *device = on_device(4 * mebibyte);
    CHECK(cudaMallocManaged(&managed, 4 * mebibyte));
    increment<<<1, 1>>>((int *)managed);
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < 3; i++)
        CHECK(cudaMemcpy(device, managed, mebibyte, cudaMemcpyHostToDevice));
    printf("refused %d\n",
           cudaMemcpy(nullptr, (void *)4096, mebibyte, cudaMemcpyHostToDevice) != cudaSuccess);
}

static void window()
{
    int *value = on_device<int>(sizeof(int));
    for (int step = 0; step < 1000; step++) {
        if (step == 400)
            CHECK(cudaProfilerStart());
        if (step == 430)
            CHECK(cudaProfilerStop());
        increment<<<dim3(3, 2), 64>>>(value);
        CHECK(cudaDeviceSynchronize());
        usleep(100);
    }
}

static void probe()
{
    int devices = 0;
    exit(cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0);
}

int main(int count, char **arguments)
{
    static const Case cases[] = { { "probe", probe },
                                  { "counts", counts },
                                  { "overlap", overlap },
                                  { "graph", graph },
                                  { "threads", threads },
                                  { "idle", idle_after_init },
                                  { "killed", killed },
                                  { "intervals", intervals },
                                  { "endless", endless },
                                  { "window", window },
                                  { "ten-million", ten_million },
                                  { "device-messages", device_messages },
                                  { "awkward-uploads", awkward_uploads } };
    return count == 2 ? run_case(cases, arguments[1]) : 2;
}
