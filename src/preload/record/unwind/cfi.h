/* Reads .eh_frame: where, at one instruction, a function keeps what its caller needs. */
#pragma once

#include "common/format/varint.h"

enum gt_rule_kind {
    GT_RULE_UNCHANGED,
    GT_RULE_UNKNOWN,
    GT_RULE_AT_OFFSET,     /* saved at the frame's base plus offset */
    GT_RULE_FROM_REGISTER, /* the register's value plus offset */
    GT_RULE_EXPRESSION,    /* the base is, or the register is saved at, what this yields */
};

struct gt_rule {
    enum gt_rule_kind kind;
    uint32_t from_register;
    int64_t offset;
    const uint8_t *expression; /* starts with its length */
};

struct gt_frame_rules {
    struct gt_rule base; /* the caller's stack pointer */
    struct gt_rule ip;
    struct gt_rule fp;
    bool is_signal_frame;
};

/* index is a module's .eh_frame_hdr. Safe in a signal handler. */
bool gt_cfi_rules_at(const uint8_t *index, uintptr_t address, struct gt_frame_rules *rules);

int64_t gt_get_signed_leb(struct gt_cursor *cursor);
