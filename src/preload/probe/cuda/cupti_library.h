/* CUPTI and the CUDA driver, found at run time. */
#pragma once

#include "common/base/text.h"

/* Later releases extend these records at the end, so the oldest layouts read them all. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cupti.h>

#define GT_CUPTI_FUNCTIONS(X)                                                                      \
    X(cuptiActivityConfigureUnifiedMemoryCounter)                                                  \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiActivityRegisterTimestampCallback)                                                      \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetContextId)                                                                           \
    X(cuptiGetResultString)                                                                        \
    X(cuptiSubscribe)                                                                              \
    X(cuptiUnsubscribe)

/* None of these is a call that we record, so none comes back to us. */
#define GT_DRIVER_QUERIES(X)                                                                       \
    X(cuCtxGetDevice)                                                                              \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetUuid_v2)                                                                          \
    X(cuDeviceTotalMem_v2)                                                                         \
    X(cuDriverGetVersion)                                                                          \
    X(cuPointerGetAttributes)                                                                      \
    X(cuStreamIsCapturing)

struct gt_cupti {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator. */
#define GT_DECLARE_CUPTI(name) __typeof__(&name) name;
    GT_CUPTI_FUNCTIONS(GT_DECLARE_CUPTI)
    GT_DRIVER_QUERIES(GT_DECLARE_CUPTI)
    uint32_t api_version;
};

extern struct gt_cupti gt_cupti;

bool gt_cupti_load(struct gt_error *error);
/* Returns true for success, and otherwise fills error. */
bool gt_cupti_check(CUptiResult result, const char *doing, struct gt_error *error);
