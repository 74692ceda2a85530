/*
 * The arithmetic of flow.f90 on a GPU, which keeps the vectors from gpu_open until the exit.
 *
 * Cells and layers count from 1 within the slab, and 0 is the border. A returned double is this
 * rank's share of a dot product. A CUDA error is printed and ends the process.
 */
#pragma once

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns false if there is no GPU, and then nothing else here may be called. */
bool gpu_open(int rank_on_node, int nx, int ny, int layers, double diagonal, int blocks,
              bool allocates_scratch);

void gpu_point_along_heads(void);
/* The well may lie outside the slab. */
double gpu_form_residual(int well_x, int well_y, int well_layer, double well_rate);
double gpu_apply_stencil(double coupling);
double gpu_update_heads(double alpha);
void gpu_update_direction(double beta);
double gpu_sum_heads(void);
/* One head for each layer. */
void gpu_fetch_borehole(int x, int y, double *heads);

/* The host's arrays include the border. */
void gpu_store_diagonal(const double *values);
void gpu_fetch_heads(double *heads);
void gpu_fetch_direction(int layer, double *values);
void gpu_store_direction(int layer, const double *values);

#ifdef __cplusplus
}
#endif
