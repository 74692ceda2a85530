/*
 * Times a loop that is all launches, as conjugate gradients on a small grid are: the worst case
 * for a GPU tracer. Prints the time and how much work a tracer should have seen.
 */
#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int WARM_UP_ITERATIONS = 2000;
constexpr int TIMED_ITERATIONS = 50000;
constexpr int KERNELS_PER_ITERATION = 3;
constexpr int EXIT_SKIPPED = 77;

__global__ void increment(double *counter)
{
    *counter += 1;
}

static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "launch-loop: %s\n", cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

/* Returns the counter. The copy waits for the kernels, so the GPU is idle on return. */
static double iterate(double *counter, int iterations)
{
    double value = 0;
    for (int i = 0; i < iterations; i++) {
        for (int kernel = 0; kernel < KERNELS_PER_ITERATION; kernel++)
            increment<<<1, 1>>>(counter);
        check(cudaMemcpy(&value, counter, sizeof value, cudaMemcpyDeviceToHost));
    }
    check(cudaGetLastError());
    return value;
}

int main()
{
    int devices = 0;
    const cudaError_t status = cudaGetDeviceCount(&devices);
    if (status != cudaSuccess || devices == 0) {
        fprintf(stderr, "no usable GPU (%s)\n", cudaGetErrorString(status));
        return EXIT_SKIPPED;
    }
    double *counter = nullptr;
    check(cudaMalloc(&counter, sizeof *counter));
    check(cudaMemset(counter, 0, sizeof *counter));
    iterate(counter, WARM_UP_ITERATIONS);

    const auto start = std::chrono::steady_clock::now();
    const double kernels = iterate(counter, TIMED_ITERATIONS);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    printf("seconds %.9f\nkernels %.0f\ncopies %d\n", elapsed.count(), kernels,
           WARM_UP_ITERATIONS + TIMED_ITERATIONS);
    check(cudaFree(counter));
    return 0;
}
