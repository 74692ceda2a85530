/* The rules. Each adds its findings to the run; rules.c says in which order. */
#pragma once

#include "report/analyse/findings/rule.h"

void gt_find_no_parallelism(struct gt_run *run);
void gt_find_cores_shared(struct gt_run *run);
void gt_find_serial_section(struct gt_run *run);
void gt_find_load_imbalance(struct gt_run *run);
void gt_find_late_sender(struct gt_run *run);
void gt_find_small_messages(struct gt_run *run);
void gt_find_collective_latency(struct gt_run *run);
void gt_find_host_blocked(struct gt_run *run);
void gt_find_unoptimised_build(struct gt_run *run);
void gt_find_startup_bound(struct gt_run *run);

void gt_find_gpu_shared(struct gt_run *run);
void gt_find_managed_memory(struct gt_run *run);
void gt_find_repeated_transfer(struct gt_run *run);
void gt_find_host_staging(struct gt_run *run);
void gt_find_small_transfers(struct gt_run *run);
void gt_find_pageable_transfer(struct gt_run *run);
void gt_find_transfer_bound(struct gt_run *run);
void gt_find_gpu_underfilled(struct gt_run *run);
void gt_find_launch_bound(struct gt_run *run);
void gt_find_allocation_churn(struct gt_run *run);
void gt_find_jit_compile(struct gt_run *run);
void gt_find_host_bound(struct gt_run *run);
void gt_find_gpu_unused(struct gt_run *run);
void gt_find_cuda_error(struct gt_run *run);
void gt_find_gpu_idle(struct gt_run *run);
