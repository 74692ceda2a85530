#include "report/analyse/debug_info.h"

#include "report/analyse/spelling.h"
#include "report/analyse/strings.h"

#include <dwarf.h>
#include <string.h>

static void add_ranges(gt_ranges *ranges, Dwarf_Die *die)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    /* Code that the linker discarded is left at address 0. */
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        if (start > 1 && end > start)
            gt_vec_add(ranges, ((struct gt_range){ start, end, dwarf_dieoffset(die) }));
}

void gt_debug_info_open(struct gt_debug_info *info, Dwarf *dwarf)
{
    *info = (struct gt_debug_info){ .dwarf = dwarf };
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
        add_ranges(&info->units, &die);
    gt_ranges_sort(&info->units);
}

void gt_debug_info_close(struct gt_debug_info *info)
{
    GT_EACH (functions, &info->functions)
        gt_vec_release(functions);
    gt_vec_release(&info->functions);
    gt_vec_release(&info->units);
    gt_map_release(&info->functions_by_unit);
}

static int add_function(Dwarf_Die *function, void *ranges)
{
    add_ranges(ranges, function);
    return DWARF_CB_OK;
}

/* With -gsplit-dwarf the binary keeps a unit's lines, and its functions are in a .dwo file. */
static Dwarf_Die unit_with_functions(Dwarf_Die *unit)
{
    uint8_t type = 0;
    Dwarf_Die split = { 0 };
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    return type == DW_UT_skeleton && split.cu ? split : *unit;
}

static const gt_ranges *functions_of(struct gt_debug_info *info, uint64_t key, Dwarf_Die *unit)
{
    if (!gt_map_get(&info->functions_by_unit, key)) {
        gt_ranges functions = { 0 };
        dwarf_getfuncs(unit, add_function, &functions, 0);
        gt_ranges_sort(&functions);
        gt_vec_add(&info->functions, functions);
        gt_map_set(&info->functions_by_unit, key, info->functions.count);
    }
    return &info->functions.items[gt_map_get(&info->functions_by_unit, key) - 1];
}

static bool is_fortran(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

/* The last -O counts. GCC lists its options, and does not optimise unless one of them says so. */
static bool lacks_optimisation(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    const char *level = NULL;
    for (const char *at = producer; at && (at = strstr(at, " -O")); at++)
        level = at + strlen(" -O");
    if (level)
        return *level == '0';
    return producer &&
           (gt_starts_with(producer, "GNU C") || gt_starts_with(producer, "GNU Fortran")) &&
           strstr(producer, " -g");
}

static const char *function_name(Dwarf_Die *unit, Dwarf_Die *function, const char *symbol_name)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_diename(function);
    const char *linkage =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (dwarf_hasattr_integrate(function, DW_AT_main_subprogram))
        return gt_string("main");
    /* An outlined OpenMP region has only the name that the compiler made for it. */
    if (name && is_fortran(unit))
        return dwarf_hasattr(function, DW_AT_artificial) ? gt_spell_fortran(name, "")
                                                         : gt_spell_symbol(name);
    if (linkage)
        return gt_spell_symbol(linkage);
    if (name && gt_same(name, "operator()") && dwarf_hasattr_integrate(function, DW_AT_artificial))
        return symbol_name ? symbol_name : gt_string("lambda");
    return symbol_name ? symbol_name : gt_spell_symbol(name ? name : "(unnamed)");
}

static void set_call_site(struct gt_place *caller, Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Files *files = NULL;
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &caller->line);
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    const char *path = dwarf_filesrc(files, file, NULL, NULL);
    caller->file = gt_string(path ? path : "");
}

/* Moves scope to its block or inlined call that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) == 1) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static void set_line(struct gt_place *place, Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    if (path && dwarf_lineno(line, &number) == 0) {
        place->file = gt_string(path);
        place->line = (uint64_t)number;
    }
}

bool gt_debug_info_describe(struct gt_debug_info *info, uint64_t address, const char *symbol_name,
                            gt_places *places)
{
    Dwarf_Die lines;
    Dwarf_Die scope;
    const struct gt_range *range = gt_ranges_find(&info->units, address);
    if (!range || !dwarf_offdie(info->dwarf, range->value, &lines))
        return false;
    Dwarf_Die unit = unit_with_functions(&lines);
    range = gt_ranges_find(functions_of(info, range->value, &unit), address);
    bool has_function = range && dwarf_offdie(dwarf_cu_getdwarf(unit.cu), range->value, &scope);
    if (!has_function && !symbol_name)
        return false;

    struct gt_place place = { .function = has_function ? function_name(&unit, &scope, symbol_name)
                                                       : symbol_name,
                              .file = gt_string(""),
                              .is_unoptimised = lacks_optimisation(&unit) };
    while (has_function && descend(&scope, address)) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        set_call_site(&place, &unit, &scope);
        gt_vec_add(places, place);
        place = (struct gt_place){ function_name(&unit, &scope, NULL), gt_string(""), 0,
                                   place.is_unoptimised };
    }
    set_line(&place, &lines, address);
    gt_vec_add(places, place);
    return true;
}
