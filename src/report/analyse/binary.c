#include "report/analyse/binary.h"

#include "common/base/files.h"
#include "report/analyse/debug_info.h"
#include "report/analyse/spelling.h"
#include "report/analyse/strings.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct gt_binary {
    const char *name;
    Dwfl *session;
    Dwfl_Module *module;
    Dwarf_Addr bias;       /* from the addresses as linked to libdw's */
    Dwarf_Addr dwarf_bias; /* from the debug information's to libdw's */
    gt_ranges symbols;
    gt_ranges unnamed; /* the functions that have unwind tables, stripped or not */
    bool has_fortran;
    const char *nvhpc_modules;
    struct gt_debug_info debug_info;
};

static const char *build_id_of(Dwfl_Module *module)
{
    const unsigned char *bytes;
    GElf_Addr address;
    int length = dwfl_module_build_id(module, &bytes, &address);
    const char *hex = "";
    for (int i = 0; i < length && i < 64; i++)
        hex = gt_stringf("%s%02x", hex, bytes[i]);
    return hex;
}

static bool is_the_one_that_ran(Dwfl_Module *module, const struct gt_binary_identity *identity)
{
    if (identity->build_id[0])
        return gt_same(build_id_of(module), identity->build_id);
    struct stat status;
    return stat(identity->file, &status) == 0 && (uint64_t)status.st_size == identity->size &&
           (uint64_t)status.st_mtime * GT_SECOND + status.st_mtim.tv_nsec == identity->mtime_ns;
}

/* NVHPC keeps a module's variables in symbols such as _solver_0_. */
static void note_nvhpc_module(struct gt_binary *binary, const char *symbol)
{
    size_t end = strlen(symbol);
    if (end < 5 || symbol[0] != '_' || symbol[--end] != '_')
        return;
    size_t digits = end;
    while (symbol[digits - 1] >= '0' && symbol[digits - 1] <= '9')
        digits--;
    if (digits < end && digits > 2 && symbol[digits - 1] == '_')
        binary->nvhpc_modules =
            gt_stringf("%.*s %s", (int)(digits - 2), symbol + 1, binary->nvhpc_modules);
}

static void index_symbols(struct gt_binary *binary)
{
    static const char fortran_signs[] =
        "MAIN__ MAIN_ _QQmain _gfortran_* for_write_* pgf90* f90io_*";
    int count = dwfl_module_getsymtab(binary->module);
    for (int index = 1; index < count; index++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(binary->module, index, &symbol, &address, NULL, NULL, NULL);
        if (!name)
            continue;
        /*
         * A library of plain arithmetic may need nothing from its runtime, but names its sources.
         */
        binary->has_fortran |= gt_matches(name, fortran_signs) ||
                               (GELF_ST_TYPE(symbol.st_info) == STT_FILE && strcasestr(name, ".f"));
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
            note_nvhpc_module(binary, name);
        address -= binary->bias;
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size && symbol.st_shndx)
            gt_vec_add(&binary->symbols,
                       ((struct gt_range){ address, address + symbol.st_size, (uint64_t)index }));
    }
    gt_ranges_sort(&binary->symbols);
}

/* .eh_frame_hdr is 12 bytes, then each function's start and entry, relative to itself. */
static void index_unwind_table(struct gt_binary *binary, Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        Elf_Data *table = segment.p_type == PT_GNU_EH_FRAME
                              ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset,
                                                     segment.p_filesz, ELF_T_SWORD)
                              : NULL;
        for (size_t word = 3; table && word < table->d_size / sizeof(int32_t); word += 2) {
            uint64_t start = segment.p_vaddr + ((const int32_t *)table->d_buf)[word];
            gt_vec_add(&binary->unnamed, ((struct gt_range){ .start = start, .end = UINT64_MAX }));
        }
    }
    gt_ranges_sort(&binary->unnamed);
}

static bool load(struct gt_binary *binary, const struct gt_binary_identity *identity)
{
    static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
    uint64_t size;
    int fd = identity->file[0] == '/' ? gt_open_regular(identity->file, &size) : -1;
    if (fd < 0)
        return false;
    binary->session = dwfl_begin(&callbacks);
    binary->module = dwfl_report_elf(binary->session, binary->name, identity->file, fd, 0, true);
    if (!binary->module) {
        close(fd);
        return false;
    }
    dwfl_report_end(binary->session, NULL, NULL);
    Elf *elf = dwfl_module_getelf(binary->module, &binary->bias);
    if (!elf || !is_the_one_that_ran(binary->module, identity))
        return false;
    index_symbols(binary);
    index_unwind_table(binary, elf);
    gt_debug_info_open(&binary->debug_info,
                       dwfl_module_getdwarf(binary->module, &binary->dwarf_bias));
    return true;
}

struct gt_binary *gt_binary_open(const struct gt_binary_identity *identity)
{
    struct gt_binary *binary = gt_allocate(sizeof *binary);
    binary->name = gt_string(gt_base_name(identity->file));
    binary->nvhpc_modules = "";
    if (load(binary, identity))
        return binary;
    gt_binary_close(binary);
    return NULL;
}

static const char *symbol_name_at(const struct gt_binary *binary, uint64_t address)
{
    const struct gt_range *range = gt_ranges_find(&binary->symbols, address);
    GElf_Sym symbol;
    GElf_Addr start;
    const char *name = range ? dwfl_module_getsym_info(binary->module, (int)range->value, &symbol,
                                                       &start, NULL, NULL, NULL)
                             : NULL;
    if (!name)
        return NULL;
    return binary->has_fortran ? gt_spell_fortran(name, binary->nvhpc_modules)
                               : gt_spell_symbol(name);
}

void gt_binary_describe(struct gt_binary *binary, uint64_t address, gt_places *places)
{
    const char *name = symbol_name_at(binary, address);
    if (gt_debug_info_describe(&binary->debug_info, address + binary->bias - binary->dwarf_bias,
                               name, places))
        return;
    if (!name) {
        const struct gt_range *function = gt_ranges_find(&binary->unnamed, address);
        name = gt_stringf("%s+0x%" PRIx64, binary->name, function ? function->start : address);
    }
    gt_vec_add(places, ((struct gt_place){ .function = name, .file = gt_string("") }));
}

void gt_binary_close(struct gt_binary *binary)
{
    gt_debug_info_close(&binary->debug_info);
    gt_vec_release(&binary->symbols);
    gt_vec_release(&binary->unnamed);
    dwfl_end(binary->session);
    free(binary);
}
