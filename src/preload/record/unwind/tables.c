#include "common/base/hash.h"
#include "preload/record/modules.h"
#include "preload/record/unwind/cfi.h"
#include "preload/record/unwind/unwind.h"

/* DW_OP_*: those that compilers use for realigned stacks, PLT entries and signal frames. */
enum operation {
    DEREFERENCE = 0x06,
    AND = 0x1a,
    PLUS = 0x22,
    PLUS_CONSTANT = 0x23,
    SHIFT_LEFT = 0x24,
    AT_LEAST = 0x2a,
    FIRST_LITERAL = 0x30,
    LAST_LITERAL = 0x4f,
    FIRST_REGISTER = 0x70,
    LAST_REGISTER = 0x8f,
};

struct step {
    struct gt_registers registers;
    uintptr_t stack_top;
    bool failed;
};

static uintptr_t read_stack(struct step *step, uintptr_t address)
{
    if (!address || address < step->registers.sp - GT_RED_ZONE || address % sizeof(uintptr_t) ||
        address > step->stack_top - sizeof(uintptr_t))
        step->failed = true;
    return step->failed ? 0 : *(const uintptr_t *)address;
}

static uintptr_t read_register(struct step *step, uint32_t number)
{
    if (number == GT_REGISTER_SP)
        return step->registers.sp;
    if (number == GT_REGISTER_FP)
        return step->registers.fp;
    step->failed |= number != GT_REGISTER_IP;
    return step->registers.ip;
}

static uintptr_t combine(struct step *step, uint8_t operation, uintptr_t left, uintptr_t right)
{
    switch (operation) {
    case AND:
        return left & right;
    case PLUS:
        return left + right;
    case SHIFT_LEFT:
        return left << (right % 64);
    case AT_LEAST:
        return left >= right;
    default:
        step->failed = true;
        return 0;
    }
}

static uintptr_t evaluate(struct step *step, const uint8_t *expression, uintptr_t initial)
{
    struct gt_cursor code = { expression, expression + GT_VARINT_MAX, false };
    uint64_t length = gt_get_varint(&code);
    code.end = code.at + length;
    uintptr_t stack[8] = { initial };
    size_t top = 0;

    while (code.at < code.end && !step->failed) {
        uint8_t operation = gt_get_byte(&code);
        if (operation >= FIRST_REGISTER && operation <= LAST_REGISTER)
            stack[++top] = read_register(step, operation - FIRST_REGISTER) +
                           (uintptr_t)gt_get_signed_leb(&code);
        else if (operation >= FIRST_LITERAL && operation <= LAST_LITERAL)
            stack[++top] = operation - FIRST_LITERAL;
        else if (operation == DEREFERENCE)
            stack[top] = read_stack(step, stack[top]);
        else if (operation == PLUS_CONSTANT)
            stack[top] += gt_get_varint(&code);
        else if (top-- > 0)
            stack[top] = combine(step, operation, stack[top], stack[top + 1]);
        step->failed |= top >= GT_COUNT(stack) - 1;
    }
    return step->failed ? 0 : stack[top];
}

static uintptr_t frame_base(struct step *step, const struct gt_rule *rule)
{
    if (rule->kind == GT_RULE_EXPRESSION)
        return evaluate(step, rule->expression, 0);
    step->failed |= rule->kind != GT_RULE_FROM_REGISTER;
    return read_register(step, rule->from_register) + (uintptr_t)rule->offset;
}

static uintptr_t saved_at(struct step *step, const struct gt_rule *rule, uintptr_t base)
{
    if (rule->kind == GT_RULE_EXPRESSION)
        return evaluate(step, rule->expression, base);
    step->failed |= rule->kind != GT_RULE_AT_OFFSET;
    return base + (uintptr_t)rule->offset;
}

static bool find_rules(uintptr_t address, struct gt_rule_cache *cache, struct gt_frame_rules *rules)
{
    const struct gt_loaded_module *module = gt_module_at(address);
    if (!module || !module->unwind_index)
        return false;
    struct gt_cached_rules *cached =
        cache ? &cache->entries[gt_hash_pair(address, 0) % GT_COUNT(cache->entries)] : NULL;
    uint64_t loading = module->identity + gt_unload_count;
    if (cached && cached->address == address && cached->module == loading) {
        *rules = cached->rules;
        return true;
    }
    if (!gt_cfi_rules_at(module->unwind_index, address, rules))
        return false;
    if (cached)
        *cached = (struct gt_cached_rules){ address, loading, *rules };
    return true;
}

bool gt_tables_step(struct gt_stack_frame *frame, uintptr_t stack_top, struct gt_rule_cache *cache)
{
    struct gt_frame_rules rules;
    if (!find_rules(gt_frame_address(frame), cache, &rules))
        return false;

    struct step step = { frame->registers, stack_top, false };
    struct gt_stack_frame caller = *frame;
    caller.was_interrupted = rules.is_signal_frame;
    caller.registers.sp = frame_base(&step, &rules.base);
    /* A function that has called nothing yet may have no frame, and returns through a register. */
    bool is_leaf = rules.ip.kind == GT_RULE_UNCHANGED && frame->registers.link;
    caller.ip_slot =
        is_leaf ? NULL : (const uintptr_t *)saved_at(&step, &rules.ip, caller.registers.sp);
    caller.registers.ip = gt_plain_address(is_leaf ? frame->registers.link
                                                   : read_stack(&step, (uintptr_t)caller.ip_slot));
    caller.registers.link = 0;
    if (rules.fp.kind != GT_RULE_UNCHANGED) {
        caller.fp_slot = (const uintptr_t *)saved_at(&step, &rules.fp, caller.registers.sp);
        caller.registers.fp = read_stack(&step, (uintptr_t)caller.fp_slot);
    }
    if (step.failed || caller.registers.sp < frame->registers.sp + !is_leaf || !caller.registers.ip)
        return false;
    *frame = caller;
    return true;
}

/* Where the hook's frame does not tell how large it is, the caller is the first frame above it. */
static struct gt_stack_frame walk_past(const uintptr_t *hook_frame)
{
    ucontext_t context;
    getcontext(&context);
    struct gt_stack_frame frame = { .registers = gt_interrupted_registers(&context) };
    while (frame.registers.sp <= (uintptr_t)hook_frame)
        if (!gt_tables_step(&frame, UINTPTR_MAX, NULL))
            return (struct gt_stack_frame){ 0 };
    return frame;
}

struct gt_stack_frame gt_caller_of_hook(const uintptr_t *hook_frame)
{
    const enum gt_frame_style style = GT_FRAME_STYLE;
    if (style != GT_RECORD_ON_TOP)
        return walk_past(hook_frame);
    return (struct gt_stack_frame){
        .registers = { .ip = hook_frame[1], .sp = (uintptr_t)&hook_frame[2], .fp = hook_frame[0] },
        .ip_slot = &hook_frame[1],
        .fp_slot = &hook_frame[0],
    };
}
