/* CUPTI and the CUDA driver, found at run time. */
#pragma once

#include "common/base/text.h"

/* Later releases extend these records at the end, so the oldest layouts read them all. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cupti.h>

#define GT_CUPTI_FUNCTIONS(X)                                                                      \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetResultString)                                                                        \
    X(cuptiSubscribe)                                                                              \
    X(cuptiUnsubscribe)

struct gt_cupti {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator. */
#define GT_DECLARE_CUPTI(name) __typeof__(&name) name;
    GT_CUPTI_FUNCTIONS(GT_DECLARE_CUPTI)
    CUresult (*driver_version)(int *version);
    CUresult (*current_device)(CUdevice *device);
    CUresult (*device_name)(char *name, int size, CUdevice device);
    CUresult (*device_uuid)(CUuuid *uuid, CUdevice device);
    CUresult (*is_capturing)(CUstream stream, CUstreamCaptureStatus *status);
};

extern struct gt_cupti gt_cupti;

bool gt_cupti_load(struct gt_error *error);
/* Returns true for success, and otherwise fills error. */
bool gt_cupti_check(CUptiResult result, const char *doing, struct gt_error *error);
