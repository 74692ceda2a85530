/*
 * Walking the stack. libunwind does it for calls, where it is installed. It takes the loader's
 * lock, which can deadlock in a signal handler, so samples use a walker that reads the compiler's
 * unwind tables directly. That one also serves calls when there is no libunwind, and on the
 * processors for which libunwind's interface has not been copied.
 */
#pragma once

#include "common/base/processor.h"
#include "preload/record/unwind/cfi.h"

/* A deeper stack loses its outermost frames. */
enum {
    GT_MAX_DEPTH = 1024
};

struct gt_stack_frame {
    struct gt_registers registers;
    const uintptr_t *ip_slot; /* where on the stack these two were found, or NULL */
    const uintptr_t *fp_slot;
    bool was_interrupted; /* ip is an instruction that was about to run, not a return address */
};

/* hook_frame is __builtin_frame_address(0) in a hook that this thread is still inside. */
struct gt_stack_frame gt_caller_of_hook(const uintptr_t *hook_frame);

/* An address inside the frame's current instruction. */
static inline uintptr_t gt_frame_address(const struct gt_stack_frame *frame)
{
    return frame->registers.ip - !frame->was_interrupted;
}

/* Finding the rules means running a function's table from its start, and Fortran's are long. */
struct gt_rule_cache {
    struct gt_cached_rules {
        uintptr_t address;
        uint64_t module;
        struct gt_frame_rules rules;
    } entries[64];
};

/*
 * Moves to the caller, or returns false. It takes no lock, allocates nothing, and reads the stack
 * only between the frame's stack pointer and stack_top, so wrong tables cannot crash it.
 * cache may be NULL.
 */
bool gt_tables_step(struct gt_stack_frame *frame, uintptr_t stack_top, struct gt_rule_cache *cache);

void gt_libunwind_load(void);
/*
 * frames[0] is a frame of the calling thread. Fills in its callers and returns the number of
 * frames, or 0 if libunwind cannot be used.
 */
size_t gt_libunwind_walk(struct gt_stack_frame frames[GT_MAX_DEPTH]);
