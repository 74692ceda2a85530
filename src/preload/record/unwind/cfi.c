#include "preload/record/unwind/cfi.h"

#include "common/base/processor.h"

#include <string.h>

/* How a pointer is stored: DW_EH_PE_*. */
enum {
    POINTER_FORMAT = 0x0f,
    POINTER_SIGNED = 0x08,
    POINTER_UDATA4 = 0x03,
    POINTER_RELATIVE_TO_INDEX = 0x3b,
};

/* DW_CFA_*. The first three hold their operand in the low six bits. */
enum instruction {
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    NOP = 0x00,
    ADVANCE1 = 0x02,
    ADVANCE2,
    ADVANCE4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEFINE_BASE,
    DEFINE_BASE_REGISTER,
    DEFINE_BASE_OFFSET,
    DEFINE_BASE_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SIGNED,
    TOGGLE_SIGNING = 0x2d,
    ARGUMENTS_SIZE = 0x2e,
};

struct machine {
    struct gt_frame_rules rules;
    struct gt_frame_rules initial;
    struct gt_frame_rules remembered[2];
    size_t remembered_count;
    struct gt_rule ignored;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t location; /* from the function's start */
    uint8_t pointer_encoding;
    bool has_augmentation;
};

int64_t gt_get_signed_leb(struct gt_cursor *cursor)
{
    const uint8_t *start = cursor->at;
    uint64_t value = gt_get_varint(cursor);
    size_t bits = 7 * (size_t)(cursor->at - start);
    if (bits > 0 && bits < 64 && (value >> (bits - 1)))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

static uint64_t get_fixed(struct gt_cursor *cursor, size_t size)
{
    uint64_t value = 0;
    struct gt_cursor span = gt_get_span(cursor, size);
    memcpy(&value, span.at, (size_t)(span.end - span.at));
    return value;
}

/* Only the size matters: addresses are taken from the index instead. */
static uint64_t get_pointer(struct gt_cursor *cursor, uint8_t encoding)
{
    static const uint8_t sizes[8] = { sizeof(void *), 0, 2, 4, 8 };
    size_t size = sizes[encoding & POINTER_FORMAT & ~POINTER_SIGNED];
    return size ? get_fixed(cursor, size) : gt_get_varint(cursor);
}

static struct gt_cursor open_entry(const uint8_t *entry)
{
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    entry += sizeof length;
    return (struct gt_cursor){ entry, entry + (length == UINT32_MAX ? 0 : length), false };
}

static struct gt_rule *rule_in(struct gt_frame_rules *rules, uint64_t number, struct gt_rule *other)
{
    return number == GT_REGISTER_IP ? &rules->ip : number == GT_REGISTER_FP ? &rules->fp : other;
}

static struct gt_rule expression_rule(struct gt_cursor *code)
{
    struct gt_rule rule = { .kind = GT_RULE_EXPRESSION, .expression = code->at };
    gt_get_span(code, gt_get_varint(code));
    return rule;
}

static bool change_register(struct machine *machine, enum instruction instruction, uint64_t number,
                            struct gt_cursor *code)
{
    struct gt_rule *rule = rule_in(&machine->rules, number, &machine->ignored);
    switch (instruction) {
    case OFFSET_EXTENDED:
        rule->offset = (int64_t)gt_get_varint(code) * machine->data_factor;
        rule->kind = GT_RULE_AT_OFFSET;
        return true;
    case OFFSET_EXTENDED_SIGNED:
        rule->offset = gt_get_signed_leb(code) * machine->data_factor;
        rule->kind = GT_RULE_AT_OFFSET;
        return true;
    case RESTORE_EXTENDED:
        *rule = *rule_in(&machine->initial, number, &machine->ignored);
        return true;
    case REGISTER:
        /* A prologue copies the link register on its way to the stack, and leaves it as it was. */
        gt_get_varint(code);
        rule->kind = number == GT_REGISTER_IP ? GT_RULE_UNCHANGED : GT_RULE_UNKNOWN;
        return true;
    case UNDEFINED:
    case SAME_VALUE:
        rule->kind = instruction == UNDEFINED ? GT_RULE_UNKNOWN : GT_RULE_UNCHANGED;
        return true;
    case EXPRESSION:
        *rule = expression_rule(code);
        return true;
    default:
        return false;
    }
}

static bool execute_extended(struct machine *machine, enum instruction instruction,
                             struct gt_cursor *code)
{
    struct gt_rule *base = &machine->rules.base;
    switch (instruction) {
    case NOP:
    case TOGGLE_SIGNING: /* every return address is stripped, signed or not */
        return true;
    case ADVANCE1:
    case ADVANCE2:
    case ADVANCE4:
        machine->location += get_fixed(code, 1U << (instruction - ADVANCE1)) * machine->code_factor;
        return true;
    case REMEMBER_STATE:
        if (machine->remembered_count == GT_COUNT(machine->remembered))
            return false;
        machine->remembered[machine->remembered_count++] = machine->rules;
        return true;
    case RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->rules = machine->remembered[--machine->remembered_count];
        return true;
    case DEFINE_BASE:
    case DEFINE_BASE_REGISTER:
        base->kind = GT_RULE_FROM_REGISTER;
        base->from_register = (uint32_t)gt_get_varint(code);
        if (instruction == DEFINE_BASE)
            base->offset = (int64_t)gt_get_varint(code);
        return true;
    case DEFINE_BASE_OFFSET:
        base->offset = (int64_t)gt_get_varint(code);
        return true;
    case DEFINE_BASE_EXPRESSION:
        *base = expression_rule(code);
        return true;
    case ARGUMENTS_SIZE:
        gt_get_varint(code);
        return true;
    default:
        return change_register(machine, instruction, gt_get_varint(code), code);
    }
}

static bool execute_until(struct machine *machine, struct gt_cursor *code, uint64_t location)
{
    bool understood = true;
    while (understood && code->at < code->end && machine->location <= location) {
        uint8_t byte = gt_get_byte(code);
        uint8_t operand = byte & 0x3f;
        if (byte >= RESTORE)
            understood = change_register(machine, RESTORE_EXTENDED, operand, code);
        else if (byte >= OFFSET)
            understood = change_register(machine, OFFSET_EXTENDED, operand, code);
        else if (byte >= ADVANCE)
            machine->location += operand * machine->code_factor;
        else
            understood = execute_extended(machine, (enum instruction)byte, code);
    }
    return understood && !code->overrun;
}

static void read_augmentation(struct machine *machine, const char *letters, struct gt_cursor data)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            machine->pointer_encoding = gt_get_byte(&data);
        else if (*letters == 'P')
            get_pointer(&data, gt_get_byte(&data));
        else if (*letters == 'L')
            gt_get_byte(&data);
        else if (*letters == 'S')
            machine->rules.is_signal_frame = true;
    }
}

/* The CIE: what a group of functions has in common. */
static bool read_common_entry(struct machine *machine, const uint8_t *entry)
{
    struct gt_cursor cursor = open_entry(entry);
    gt_get_span(&cursor, sizeof(uint32_t) + 1);
    const char *augmentation = (const char *)cursor.at;
    while (gt_get_byte(&cursor))
        continue;
    machine->code_factor = gt_get_varint(&cursor);
    machine->data_factor = gt_get_signed_leb(&cursor);
    if (gt_get_varint(&cursor) != GT_REGISTER_IP || cursor.overrun)
        return false;
    machine->has_augmentation = augmentation[0] == 'z';
    if (machine->has_augmentation)
        read_augmentation(machine, augmentation + 1, gt_get_span(&cursor, gt_get_varint(&cursor)));
    bool understood = execute_until(machine, &cursor, UINT64_MAX);
    machine->initial = machine->rules;
    return understood;
}

struct index_row {
    int32_t function;
    int32_t entry;
};

/* The last function that starts at or before address. Every linker writes this one encoding. */
static const struct index_row *search_index(const uint8_t *index, uintptr_t address)
{
    if (index[0] != 1 || (index[1] & POINTER_FORMAT & ~POINTER_SIGNED) != POINTER_UDATA4 ||
        index[2] != POINTER_UDATA4 || index[3] != POINTER_RELATIVE_TO_INDEX)
        return NULL;
    const struct index_row *rows = (const void *)(index + 12);
    uint32_t high;
    memcpy(&high, index + 8, sizeof high);
    uint32_t low = 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uintptr_t)index + rows[middle].function <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &rows[low - 1] : NULL;
}

bool gt_cfi_rules_at(const uint8_t *index, uintptr_t address, struct gt_frame_rules *rules)
{
    const struct index_row *row = search_index(index, address);
    if (!row)
        return false;
    struct machine machine = { 0 };
    struct gt_cursor cursor = open_entry(index + row->entry);
    const uint8_t *link = cursor.at;
    uint64_t distance = get_fixed(&cursor, sizeof(uint32_t));
    if (cursor.overrun || !read_common_entry(&machine, link - distance))
        return false;

    uint64_t location = address - ((uintptr_t)index + row->function);
    get_pointer(&cursor, machine.pointer_encoding);
    if (location >= get_pointer(&cursor, machine.pointer_encoding))
        return false;
    if (machine.has_augmentation)
        gt_get_span(&cursor, gt_get_varint(&cursor));
    bool understood = execute_until(&machine, &cursor, location);
    *rules = machine.rules;
    return understood;
}
