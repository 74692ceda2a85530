/* GPU work whose counts, bytes and durations are known. The first argument picks the case. */
#include "gputrace.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define OMPI_SKIP_MPICXX
#include <mpi.h>

#define CHECK(call) check(call, #call)

static const size_t mebibyte = 1 << 20;

static void check(cudaError_t result, const char *call)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(result));
        exit(1);
    }
}

static double now()
{
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

__global__ void spin(long long milliseconds)
{
    long long start, time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    while (time - start < milliseconds * 1000000);
}

template <typename T> __global__ void increment(T *value)
{
    *value += 1;
}

template <typename T> static T *on_device(size_t bytes)
{
    T *memory;
    CHECK(cudaMalloc(&memory, bytes));
    return memory;
}

static void counts()
{
    char *first = on_device<char>(8 * mebibyte);
    char *second = on_device<char>(4 * mebibyte);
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
    on_device<char>(2 * mebibyte);
    /* Too many threads: it fails, and must leave no launch waiting for a record. */
    increment<<<1, 100000>>>((int *)second);
    printf("result %d\nrefused %d\n", result, cudaGetLastError() != cudaSuccess);
}

static void overlap()
{
    cudaStream_t computing, copying;
    char *pinned;
    char *device = on_device<char>(256 * mebibyte);
    CHECK(cudaMallocHost(&pinned, 256 * mebibyte));
    CHECK(cudaStreamCreateWithFlags(&computing, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&copying, cudaStreamNonBlocking));
    spin<<<1, 1, 0, computing>>>(0);
    CHECK(cudaDeviceSynchronize());

    gputrace_begin("launch");
    spin<<<1, 1, 0, computing>>>(700);
    gputrace_end();
    usleep(100000);
    gputrace_begin("upload");
    CHECK(cudaMemcpyAsync(device, pinned, 256 * mebibyte, cudaMemcpyHostToDevice, copying));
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
    char *device = on_device<char>(host.size());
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

static void probe()
{
    int devices = 0;
    exit(cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)();
    } cases[] = { { "probe", probe },   { "counts", counts },      { "overlap", overlap },
                  { "graph", graph },   { "threads", threads },    { "idle", idle_after_init },
                  { "killed", killed }, { "intervals", intervals } };
    for (const auto &entry : cases) {
        if (count == 2 && strcmp(arguments[1], entry.name) == 0) {
            entry.run();
            return 0;
        }
    }
    return 2;
}
