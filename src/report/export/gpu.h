/* The GPU's details in the full report and in JSON. */
#pragma once

#include "report/export/json_writer.h"
#include "report/export/terminal.h"

void gt_print_gpu_efficiency(struct gt_screen *screen, const struct gt_run *run);
/* Launch shapes, host memory, page faults, MPI's buffers and the CUDA that was used. */
void gt_print_gpu_details(struct gt_screen *screen, const struct gt_run *run);

void gt_put_shape(struct gt_json *json, const struct gt_row *kernel);
void gt_put_gpu_efficiency(struct gt_json *json, const struct gt_gpu_efficiency *efficiency);
/* The members devices, visible_devices and gpu of a rank's object. */
void gt_put_gpu_of_rank(struct gt_json *json, const struct gt_run *run, const struct gt_rank *rank);
