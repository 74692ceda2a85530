/*
 * A stand-in for the CUDA driver and CUPTI, through which a test plays the records that a real
 * GPU seldom gives. It proves nothing about a GPU.
 */
#pragma once

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cupti.h>

/* As cuInit: loads the injected tool. */
void stand_in_start(int visible_devices, uint32_t first_correlation);
/* Makes a context on the device current. Context n is on device n - 1. */
void stand_in_select(int device);
void stand_in_destroy_context(void);
/* Plays a driver call's entry and exit, and returns its correlation id. */
uint32_t stand_in_call(CUpti_CallbackId id, const void *parameters, const char *kernel,
                       CUresult result);
/* Queues a record for the next flush, or until the queue is full. */
void stand_in_record(const void *record, size_t size);
void stand_in_drop(size_t records);
uint64_t stand_in_now(void);
uint32_t stand_in_api_version(void);
