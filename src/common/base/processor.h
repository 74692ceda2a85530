/*
 * Everything that depends on the processor. Each of them defines:
 *
 *   GT_CYCLE_CLOCKSOURCE  the kernel's name for the counter that gt_cycles reads
 *   GT_LIBUNWIND_TARGET   libunwind's name for it, or "" where only our own walker is used
 *   GT_REGISTER_*         DWARF's numbers; IP is the column of the return address
 *   GT_RED_ZONE           bytes under the stack pointer that a function may use
 *   GT_FRAME_STYLE        how one frame leads to the next
 *
 * and the functions that are declared first below.
 */
#pragma once

#include "common/base/macros.h"

#include <ucontext.h>

/* The registers that a walk up the stack needs. */
struct gt_registers {
    uintptr_t ip;
    uintptr_t sp;
    uintptr_t fp;
    uintptr_t link; /* the return address while it is in a register, or 0 */
};

enum gt_frame_style {
    /* The frame pointer leads to the caller's, then the return address, which end the frame. */
    GT_RECORD_ON_TOP,
    /* The same pair, anywhere in the frame. */
    GT_RECORD_INSIDE,
    /* The stack pointer leads to the caller's, two words above which is the return address. */
    GT_BACK_CHAIN,
};

GT_INLINE uint64_t gt_cycles(void);
static inline struct gt_registers gt_interrupted_registers(const ucontext_t *context);
/* A return address as it was saved, less whatever is not address. */
static inline uintptr_t gt_plain_address(uintptr_t saved);
/* Returns the state that gt_restore_float_traps puts back. fenv.h would need libm. */
static inline unsigned gt_mask_float_traps(void);
static inline void gt_restore_float_traps(unsigned state);

#if defined(__x86_64__)

#define GT_CYCLE_CLOCKSOURCE "tsc"
#define GT_LIBUNWIND_TARGET "x86_64"
#define GT_FRAME_STYLE GT_RECORD_ON_TOP

enum {
    GT_REGISTER_FP = 6,
    GT_REGISTER_SP = 7,
    GT_REGISTER_IP = 16,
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
                                  (uintptr_t)saved[REG_RBP], 0 };
}

static inline uintptr_t gt_plain_address(uintptr_t saved)
{
    return saved;
}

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

#elif defined(__aarch64__) && defined(__AARCH64EL__)

#define GT_CYCLE_CLOCKSOURCE "arch_sys_counter"
#define GT_LIBUNWIND_TARGET ""
#define GT_FRAME_STYLE GT_RECORD_INSIDE

enum {
    GT_REGISTER_FP = 29,
    GT_REGISTER_IP = 30,
    GT_REGISTER_SP = 31,
    GT_RED_ZONE = 0,
};

/* Without the barrier, the counter may be read long before the instructions ahead of it. */
GT_INLINE uint64_t gt_cycles(void)
{
    uint64_t cycles;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}

static inline struct gt_registers gt_interrupted_registers(const ucontext_t *context)
{
    const mcontext_t *saved = &context->uc_mcontext;
    return (struct gt_registers){ saved->pc, saved->sp, saved->regs[GT_REGISTER_FP],
                                  saved->regs[GT_REGISTER_IP] };
}

/* XPACLRI strips the signature of pointer authentication. Cores without it pass over the hint. */
static inline uintptr_t gt_plain_address(uintptr_t saved)
{
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link));
    return link;
}

static inline unsigned gt_mask_float_traps(void)
{
    const unsigned all_enables = 0x9f00;
    uint64_t state;
    __asm__ volatile("mrs %0, fpcr" : "=r"(state));
    gt_restore_float_traps((unsigned)state & ~all_enables);
    return (unsigned)state;
}

static inline void gt_restore_float_traps(unsigned state)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)state));
}

#elif defined(__powerpc64__) && defined(__LITTLE_ENDIAN__)

#define GT_CYCLE_CLOCKSOURCE "timebase"
#define GT_LIBUNWIND_TARGET ""
#define GT_FRAME_STYLE GT_BACK_CHAIN

enum {
    GT_REGISTER_SP = 1,
    GT_REGISTER_FP = 31,
    GT_REGISTER_IP = 65,
    GT_RED_ZONE = 288,
};

GT_INLINE uint64_t gt_cycles(void)
{
    return __builtin_ppc_get_timebase();
}

static inline struct gt_registers gt_interrupted_registers(const ucontext_t *context)
{
    enum {
        NEXT_INSTRUCTION = 32,
        LINK_REGISTER = 36,
    };
    const unsigned long *saved = context->uc_mcontext.gp_regs;
    return (struct gt_registers){ saved[NEXT_INSTRUCTION], saved[GT_REGISTER_SP],
                                  saved[GT_REGISTER_FP], saved[LINK_REGISTER] };
}

static inline uintptr_t gt_plain_address(uintptr_t saved)
{
    return saved;
}

/* The status register moves through a floating-point one, as bits. */
static inline unsigned gt_mask_float_traps(void)
{
    const unsigned all_enables = 0xf8;
    uint64_t state;
    __asm__ volatile("mffs %0" : "=d"(state));
    gt_restore_float_traps((unsigned)state & ~all_enables);
    return (unsigned)state;
}

static inline void gt_restore_float_traps(unsigned state)
{
    __asm__ volatile("mtfsf 0xff, %0" : : "d"((uint64_t)state));
}

#else
#error "gputrace runs on x86-64, aarch64 and ppc64le; another processor needs a section here"
#endif

/* Where a function returns to, from its __builtin_frame_address(0). */
GT_INLINE uintptr_t gt_saved_return_address(const uintptr_t *frame)
{
    return GT_FRAME_STYLE == GT_BACK_CHAIN ? ((const uintptr_t *)frame[0])[2] : frame[1];
}
