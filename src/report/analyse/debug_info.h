/* Functions, inlined frames and lines from DWARF. */
#pragma once

#include "common/base/map.h"
#include "report/analyse/binary.h"
#include "report/analyse/ranges.h"

#include <elfutils/libdw.h>

/* libdw's own look-ups need .debug_aranges and miss nested procedures, so we keep an index. */
struct gt_debug_info {
    Dwarf *dwarf;
    gt_ranges units;
    GT_VEC(gt_ranges) functions; /* of the units that have been asked about */
    struct gt_map functions_by_unit;
};

void gt_debug_info_open(struct gt_debug_info *info, Dwarf *dwarf);
/*
 * Appends the places at an address, or returns false. symbol_name is the symbol table's name for
 * the outermost, or NULL.
 */
bool gt_debug_info_describe(struct gt_debug_info *info, uint64_t address, const char *symbol_name,
                            gt_places *places);
void gt_debug_info_close(struct gt_debug_info *info);
