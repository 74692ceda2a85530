/* A long kernel to compile. It is built with code for this GPU, and with PTX only. */
#include "support.cuh"

__global__ void unrolled(double *value)
{
    double x = *value;
#pragma unroll
    for (int i = 0; i < 1500; i++)
        x = (x * x + i) * 1e-9;
    *value = x;
    spin_for(300000);
}

int main()
{
    int blocks = multiprocessors();
    double *value = on_device<double>(sizeof(double));
    double start = now();
    unrolled<<<blocks, 128>>>(value); /* jit-compile */
    printf("cost %f\n", now() - start);
    CHECK(cudaDeviceSynchronize());
}
