#include "kernels.h"

#include <cstdio>
#include <cstdlib>

constexpr int THREADS = 256;
constexpr size_t SCRATCH_BYTES = 16 << 20;

/* The vectors lie as in Fortran, x first and with their borders. */
struct Slab {
    long row, layer; /* distance to the next cell in y and in z */
    long begin, end; /* the layers that this rank owns */
    double *head, *direction, *residual, *image, *diagonal;
    double *block_sums, *total;
    int blocks;
    bool allocates_scratch;
};

static Slab slab;

__device__ static long first_cell(const Slab &s)
{
    return s.begin + blockIdx.x * THREADS + threadIdx.x;
}

__device__ static bool is_border(const Slab &s, long cell)
{
    const long x = cell % s.row, row_start = cell % s.layer - x;
    return x == 0 || x == s.row - 1 || row_start == 0 || row_start == s.layer - s.row;
}

/* Adds in a fixed order, unlike atomics, so that every run gives the same heads. */
__device__ static void sum_block(double value, double *sums)
{
    __shared__ double values[THREADS];

    values[threadIdx.x] = value;
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            values[threadIdx.x] += values[threadIdx.x + half];
    }
    if (threadIdx.x == 0)
        sums[blockIdx.x] = values[0];
}

__global__ void total_kernel(Slab s)
{
    double sum = 0;
    for (int block = threadIdx.x; block < s.blocks; block += THREADS)
        sum += s.block_sums[block];
    sum_block(sum, s.total);
}

__global__ void residual_kernel(Slab s, long well_cell, double well_rate)
{
    double sum = 0;
    for (long i = first_cell(s); i < s.end; i += gridDim.x * THREADS) {
        const double residual = s.head[i] - s.image[i] + (i == well_cell ? well_rate : 0);
        s.residual[i] = residual;
        s.direction[i] = residual;
        sum += residual * residual;
    }
    sum_block(sum, s.block_sums);
}

__global__ void stencil_kernel(Slab s, double coupling)
{
    double sum = 0;
    for (long i = first_cell(s); i < s.end; i += gridDim.x * THREADS) {
        if (is_border(s, i))
            continue;
        const double *p = s.direction + i;
        const double neighbours = p[-1] + p[1] + p[-s.row] + p[s.row] + p[-s.layer] + p[s.layer];
        const double image = s.diagonal[i] * p[0] - coupling * neighbours;
        s.image[i] = image;
        sum += p[0] * image;
    }
    sum_block(sum, s.block_sums);
}

__global__ void heads_kernel(Slab s, double alpha)
{
    double sum = 0;
    for (long i = first_cell(s); i < s.end; i += gridDim.x * THREADS) {
        const double residual = s.residual[i] - alpha * s.image[i];
        s.head[i] += alpha * s.direction[i];
        s.residual[i] = residual;
        sum += residual * residual;
    }
    sum_block(sum, s.block_sums);
}

__global__ void direction_kernel(Slab s, double beta)
{
    for (long i = first_cell(s); i < s.end; i += gridDim.x * THREADS)
        s.direction[i] = s.residual[i] + beta * s.direction[i];
}

__global__ void diagonal_kernel(Slab s, double value)
{
    for (long i = first_cell(s); i < s.end; i += gridDim.x * THREADS)
        s.diagonal[i] = value;
}

__global__ void storage_kernel(Slab s)
{
    double sum = 0;
    for (long i = first_cell(s); i < s.end; i += gridDim.x * THREADS)
        sum += s.head[i];
    sum_block(sum, s.block_sums);
}

static void check(cudaError_t status, const char *action)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "aquifer: cannot %s: %s; set CUDA_VISIBLE_DEVICES= to run on the host\n",
            action, cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

static double *allocate_zeros(long count)
{
    double *values = nullptr;
    check(cudaMalloc(&values, count * sizeof *values), "allocate on the GPU");
    check(cudaMemset(values, 0, count * sizeof *values), "clear the GPU's memory");
    return values;
}

static void copy(double *to, const double *from, long count, cudaMemcpyKind kind)
{
    check(cudaMemcpy(to, from, count * sizeof *to, kind), "copy the GPU's data");
}

static long cells_with_border()
{
    return slab.end + slab.layer;
}

/* Finishes the dot product that the last kernel began. */
static double fetch_total()
{
    double total = 0;
    Slab summed = slab;
    if (slab.allocates_scratch)
        check(cudaMalloc(&summed.total, SCRATCH_BYTES), "allocate on the GPU");
    total_kernel<<<1, THREADS>>>(summed);
    check(cudaGetLastError(), "launch a kernel");
    copy(&total, summed.total, 1, cudaMemcpyDeviceToHost);
    if (slab.allocates_scratch)
        check(cudaFree(summed.total), "free the GPU's memory");
    return total;
}

bool gpu_open(int rank_on_node, int nx, int ny, int layers, double diagonal, int blocks,
              bool allocates_scratch)
{
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return false;
    check(cudaSetDevice(rank_on_node % devices), "use the GPU");

    slab.row = nx + 2;
    slab.layer = slab.row * (ny + 2);
    slab.begin = slab.layer;
    slab.end = slab.layer * (layers + 1);
    slab.head = allocate_zeros(cells_with_border());
    slab.direction = allocate_zeros(cells_with_border());
    slab.residual = allocate_zeros(cells_with_border());
    slab.image = allocate_zeros(cells_with_border());
    slab.block_sums = allocate_zeros(blocks);
    slab.total = allocate_zeros(1);
    slab.diagonal = allocate_zeros(cells_with_border());
    slab.blocks = blocks;
    slab.allocates_scratch = allocates_scratch;
    diagonal_kernel<<<blocks, THREADS>>>(slab, diagonal);
    return true;
}

void gpu_point_along_heads(void)
{
    copy(slab.direction, slab.head, cells_with_border(), cudaMemcpyDeviceToDevice);
}

double gpu_form_residual(int well_x, int well_y, int well_layer, double well_rate)
{
    const long well_cell = well_x + well_y * slab.row + well_layer * slab.layer;
    residual_kernel<<<slab.blocks, THREADS>>>(slab, well_cell, well_rate);
    return fetch_total();
}

double gpu_apply_stencil(double coupling)
{
    stencil_kernel<<<slab.blocks, THREADS>>>(slab, coupling);
    return fetch_total();
}

double gpu_update_heads(double alpha)
{
    heads_kernel<<<slab.blocks, THREADS>>>(slab, alpha);
    return fetch_total();
}

void gpu_update_direction(double beta)
{
    direction_kernel<<<slab.blocks, THREADS>>>(slab, beta);
    check(cudaGetLastError(), "launch a kernel");
}

double gpu_sum_heads(void)
{
    storage_kernel<<<slab.blocks, THREADS>>>(slab);
    return fetch_total();
}

void gpu_fetch_borehole(int x, int y, double *heads)
{
    check(cudaMemcpy2D(heads, sizeof *heads, slab.head + slab.begin + x + y * slab.row,
                       slab.layer * sizeof *heads, sizeof *heads, slab.end / slab.layer - 1,
                       cudaMemcpyDeviceToHost),
          "copy the GPU's data");
}

void gpu_store_diagonal(const double *values)
{
    copy(slab.diagonal, values, cells_with_border(), cudaMemcpyHostToDevice);
}

void gpu_fetch_heads(double *heads)
{
    copy(heads, slab.head, cells_with_border(), cudaMemcpyDeviceToHost);
}

void gpu_fetch_direction(int layer, double *values)
{
    copy(values, slab.direction + layer * slab.layer, slab.layer, cudaMemcpyDeviceToHost);
}

void gpu_store_direction(int layer, const double *values)
{
    copy(slab.direction + layer * slab.layer, values, slab.layer, cudaMemcpyHostToDevice);
}
