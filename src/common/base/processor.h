/* Everything that depends on the processor. */
#pragma once

#include "common/base/macros.h"

#include <ucontext.h>

/* The registers that a walk up the stack needs. */
struct gt_registers {
    uintptr_t ip;
    uintptr_t sp;
    uintptr_t fp;
};

#if defined(__x86_64__)

#define GT_CYCLE_CLOCKSOURCE "tsc"
#define GT_LIBUNWIND_TARGET "x86_64"

enum {
    GT_CAN_UNWIND = true,
    /* DWARF's numbers, which are libunwind's too. */
    GT_REGISTER_FP = 6,
    GT_REGISTER_SP = 7,
    GT_REGISTER_IP = 16,
    /* Bytes under the stack pointer that a function may use, and a signal leaves alone. */
    GT_RED_ZONE = 128,
};

GT_INLINE uint64_t gt_cycles(void)
{
    return __builtin_ia32_rdtsc();
}

static inline struct gt_registers gt_interrupted_registers(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    return (struct gt_registers){ (uintptr_t)saved[REG_RIP], (uintptr_t)saved[REG_RSP],
                                  (uintptr_t)saved[REG_RBP] };
}

/* Returns the state that gt_restore_float_traps puts back. fenv.h would need libm. */
static inline unsigned gt_mask_float_traps(void)
{
    const unsigned all_masks = 0x1f80;
    unsigned state = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(state | all_masks);
    return state;
}

static inline void gt_restore_float_traps(unsigned state)
{
    __builtin_ia32_ldmxcsr(state);
}

#else

/* Elsewhere ticks come from clock_gettime, paths end at the caller, and nothing is sampled. */
#define GT_CYCLE_CLOCKSOURCE "none"
#define GT_LIBUNWIND_TARGET "none"

enum {
    GT_CAN_UNWIND = false,
    GT_REGISTER_FP = 1,
    GT_REGISTER_SP,
    GT_REGISTER_IP,
    GT_RED_ZONE = 0,
};

GT_INLINE uint64_t gt_cycles(void)
{
    return 0;
}

static inline struct gt_registers gt_interrupted_registers(const ucontext_t *context)
{
    (void)context;
    return (struct gt_registers){ 0 };
}

static inline unsigned gt_mask_float_traps(void)
{
    return 0;
}

static inline void gt_restore_float_traps(unsigned state)
{
    (void)state;
}

#endif
