/* Each way of giving a GPU work, in known amounts. Every case has kernels of its own name. */
#include "support.cuh"

#include <cuda.h>
#include <dlfcn.h>
#include <thread>
#include <vector>

#define SPINNER(name)                                                                              \
    __global__ void name()                                                                         \
    {                                                                                              \
        spin_for(1000);                                                                            \
    }

SPINNER(on_stream)
SPINNER(on_thread)
SPINNER(in_graph)
SPINNER(cooperating)
SPINNER(from_pool)
SPINNER(around_reset)

__global__ void shaped()
{
    __shared__ volatile char fixed[1024];
    fixed[threadIdx.x] = 1;
    spin_for(1000 * fixed[threadIdx.x]);
}

__global__ void touch(char *pages, size_t bytes)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes; i += gridDim.x * blockDim.x)
        pages[i]++;
}

static void streams()
{
    cudaStream_t all[3];
    for (cudaStream_t &stream : all)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int i = 0; i < 30; i++)
        on_stream<<<1, 1, 0, all[i % 3]>>>();
    shaped<<<dim3(5, 3, 2), dim3(32, 4, 2), 2048>>>();
}

static void threads()
{
    std::vector<std::thread> workers;
    for (int i = 0; i < 16; i++)
        workers.emplace_back([] {
            for (int launch = 0; launch < 5; launch++)
                on_thread<<<1, 1>>>();
            CHECK(cudaStreamSynchronize(0));
        });
    for (std::thread &worker : workers)
        worker.join();
}

static void graph()
{
    cudaStream_t stream;
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    char *host = pinned(8 * mebibyte);
    char *device = on_device(8 * mebibyte);
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemcpyAsync(device, host, 8 * mebibyte, cudaMemcpyHostToDevice, stream));
    in_graph<<<1, 1, 0, stream>>>();
    in_graph<<<1, 1, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &captured));
    CHECK(cudaGraphInstantiateWithFlags(&executable, captured, 0));
    for (int i = 0; i < 10; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaFree(device));
}

static void cooperative()
{
    for (int i = 0; i < 10; i++)
        CHECK(cudaLaunchCooperativeKernel((void *)cooperating, 4, 32, nullptr));
}

static void copy_batch(char *device, char *host)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    void *to[4];
    const void *from[4];
    size_t sizes[4];
    for (size_t i = 0; i < 4; i++) {
        to[i] = device + 4 * i * mebibyte;
        from[i] = host + 4 * i * mebibyte;
        sizes[i] = 2 * mebibyte;
    }
#if CUDART_VERSION >= 13000
    size_t first = 0;
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    CHECK(cudaMemcpyBatchAsync(to, from, sizes, 4, &attributes, &first, 1, stream));
#else
    for (size_t i = 0; i < 4; i++)
        CHECK(cudaMemcpyAsync(to[i], from[i], sizes[i], cudaMemcpyHostToDevice, stream));
#endif
    CHECK(cudaStreamSynchronize(stream));
}

/* Up: 16 + 4 x 2 MiB, pinned. Down: 4 MiB pinned and 1 MiB pageable. Within: 32 MiB. */
static void copies()
{
    char *host = pinned(32 * mebibyte);
    char *device = on_device(64 * mebibyte);
    std::vector<char> pageable(mebibyte);
    CHECK(cudaMemcpy2D(device, 8192, host, 8192, 4096, 4096, cudaMemcpyHostToDevice));
    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(device, 2048, 2048, 128);
    box.dstPtr = make_cudaPitchedPtr(host, 2048, 2048, 128);
    box.extent = make_cudaExtent(1024, 64, 64);
    box.kind = cudaMemcpyDeviceToHost;
    CHECK(cudaMemcpy3D(&box));
    CHECK(cudaMemcpy(pageable.data(), device, mebibyte, cudaMemcpyDefault));
    CHECK(cudaMemcpyPeer(device + 32 * mebibyte, 0, device, 0, 32 * mebibyte));
    copy_batch(device, host);
    CHECK(cudaFree(device));
}

static void pool()
{
    for (int i = 0; i < 10; i++) {
        void *memory;
        CHECK(cudaMallocAsync(&memory, 100 * mebibyte, 0));
        from_pool<<<1, 1>>>();
        CHECK(cudaFreeAsync(memory, 0));
    }
}

/* 16 MiB go up by faults and come down by faults; then they are prefetched up. */
static void managed()
{
    const size_t bytes = 16 * mebibyte;
    char *pages;
    CHECK(cudaMallocManaged(&pages, bytes));
    memset(pages, 1, bytes);
    gputrace_begin("stalled");
    touch<<<64, 256>>>(pages, bytes);
    gputrace_end();
    CHECK(cudaDeviceSynchronize());
    gputrace_begin("reading");
    long sum = 0;
    for (size_t i = 0; i < bytes; i += 4096)
        sum += pages[i];
    gputrace_end();
    gputrace_begin("prefetching");
#if CUDART_VERSION >= 13000
    CHECK(cudaMemPrefetchAsync(pages, bytes, cudaMemLocation{ cudaMemLocationTypeDevice, 0 }, 0));
#else
    CHECK(cudaMemPrefetchAsync(pages, bytes, 0));
#endif
    gputrace_end();
    CHECK(cudaDeviceSynchronize());
    printf("sum %ld\n", sum);
}

static const char driver_code[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry by_driver() {
    .reg .b64 start, time;
    .reg .pred waits;
    mov.u64 start, %globaltimer;
again:
    mov.u64 time, %globaltimer;
    sub.s64 time, time, start;
    setp.lt.s64 waits, time, 1000000;
    @waits bra again;
    ret;
})";

#define DRIVER(name, ...) CHECK(((int (*)(...))dlsym(library, #name))(__VA_ARGS__))

/* Two contexts of its own on one device, with 5 kernels and a 2 MiB upload in each. */
static void driver()
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    char *host = pinned(2 * mebibyte);
    for (int i = 0; i < 2; i++) {
        CUcontext context;
        CUmodule module;
        CUfunction function;
        CUdeviceptr device;
        DRIVER(cuCtxCreate_v2, &context, 0, 0);
        DRIVER(cuModuleLoadData, &module, driver_code);
        DRIVER(cuModuleGetFunction, &function, module, "by_driver");
        DRIVER(cuMemAlloc_v2, &device, 2 * mebibyte);
        DRIVER(cuMemcpyHtoD_v2, device, host, 2 * mebibyte);
        for (int launch = 0; launch < 5; launch++)
            DRIVER(cuLaunchKernel, function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
        DRIVER(cuStreamSynchronize, nullptr);
        DRIVER(cuCtxDestroy_v2, context);
    }
}

/* The memory that the reset frees must not count towards a later peak. */
static void reset()
{
    for (int i = 0; i < 2; i++) {
        on_device(200 * mebibyte);
        for (int launch = 0; launch < 5; launch++)
            around_reset<<<1, 1>>>();
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaDeviceReset());
    }
}

int main(int count, char **arguments)
{
    static const Case cases[] = { { "streams", streams }, { "threads", threads },
                                  { "graph", graph },     { "cooperative", cooperative },
                                  { "copies", copies },   { "pool", pool },
                                  { "managed", managed }, { "driver", driver },
                                  { "reset", reset } };
    return count == 2 ? run_case(cases, arguments[1]) : 2;
}
