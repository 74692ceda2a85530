/* Stands in for kernels.cu in a build without nvcc: there is never a GPU. */
#include "kernels.h"

#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool gpu_open(int rank_on_node, int nx, int ny, int layers, double diagonal, int blocks,
              bool allocates_scratch)
{
    return false;
}

void gpu_point_along_heads(void)
{
    abort();
}

double gpu_form_residual(int well_x, int well_y, int well_layer, double well_rate)
{
    abort();
}

double gpu_apply_stencil(double coupling)
{
    abort();
}

double gpu_update_heads(double alpha)
{
    abort();
}

void gpu_update_direction(double beta)
{
    abort();
}

void gpu_fetch_heads(double *heads)
{
    abort();
}

void gpu_fetch_direction(int layer, double *values)
{
    abort();
}

void gpu_store_direction(int layer, const double *values)
{
    abort();
}

double gpu_sum_heads(void)
{
    abort();
}

void gpu_fetch_borehole(int x, int y, double *heads)
{
    abort();
}

void gpu_store_diagonal(const double *values)
{
    abort();
}
