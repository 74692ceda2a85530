#include "preload/probe/mpi/absent.h"

#include "common/base/map.h"
#include "preload/probe/mpi/abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* Declared as data, because only their addresses are wanted. */
#define CALL(...)
#define NEWER(name, ...) extern const char MPI_##name[], PMPI_##name[];
#include "preload/probe/mpi/procedures.def"
#undef NEWER

static const struct {
    const char *name;
    const void *wrappers[2];
} newer_procedures[] = {
#define NEWER(name, ...) { "PMPI_" #name, { MPI_##name, PMPI_##name } },
#include "preload/probe/mpi/procedures.def"
};

/* The loader has made some of the words that it filled in read-only. */
static int protection_at(const struct dl_phdr_info *module, uintptr_t page, uintptr_t page_size)
{
    int protection = -1;
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        if (page < (start & -page_size) || page >= end)
            continue;
        if (segment->p_type == PT_GNU_RELRO && page + page_size <= end)
            return PROT_READ;
        if (segment->p_type == PT_LOAD)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static void clear_word(const struct dl_phdr_info *module, ElfW(Addr) * word)
{
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)word & -page_size;
    int protection = protection_at(module, page, page_size);
    if (protection < 0 || mprotect((void *)page, page_size, protection | PROT_WRITE) != 0)
        return;
    *word = 0;
    mprotect((void *)page, page_size, protection);
}

static uintptr_t dynamic_entry(const struct dl_phdr_info *module, ElfW(Sxword) tag)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr;
         segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + segment->p_vaddr);
                 entry->d_tag != DT_NULL; entry++)
                if (entry->d_tag == tag)
                    return entry->d_un.d_ptr;
    return 0;
}

/* The loader usually makes these entries absolute, but not on every processor. */
static const void *dynamic_table(const struct dl_phdr_info *module, ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_entry(module, tag);
    return (const void *)(address && address < module->dlpi_addr ? address + module->dlpi_addr
                                                                 : address);
}

/* hidden maps the address of each wrapper to its entry in our table of symbols. */
static int hide_in_module(struct dl_phdr_info *module, size_t size, void *argument)
{
    (void)size;
    const struct gt_map *hidden = argument;
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const ElfW(Rela) *relocations = dynamic_table(module, DT_RELA);
    size_t count = relocations ? dynamic_entry(module, DT_RELASZ) / sizeof *relocations : 0;
    for (size_t i = dynamic_entry(module, DT_RELACOUNT); symbols && i < count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        ElfW(Addr) *word = (ElfW(Addr) *)(module->dlpi_addr + relocations[i].r_offset);
        if (ELF64_ST_BIND(symbol->st_info) == STB_WEAK && symbol->st_shndx == SHN_UNDEF &&
            gt_map_get(hidden, *word))
            clear_word(module, word);
    }
    /* The loader passes over a symbol whose value is 0. Only our own module holds these entries. */
    if (protection_at(module, (uintptr_t)newer_procedures, 1) >= 0)
        GT_EACH (slot, &hidden->slots)
            if (slot->value)
                clear_word(module, &((ElfW(Sym) *)(uintptr_t)slot->value)->st_value);
    return 0;
}

static void hide(void)
{
    struct gt_map hidden = { 0 };
    for (size_t i = 0; i < GT_COUNT(newer_procedures); i++) {
        if (gt_mpi_find(newer_procedures[i].name) || gt_mpi_find(newer_procedures[i].name + 1))
            continue;
        for (size_t twin = 0; twin < 2; twin++) {
            const void *wrapper = newer_procedures[i].wrappers[twin];
            Dl_info info;
            void *symbol = NULL;
            if (dladdr1(wrapper, &info, &symbol, RTLD_DL_SYMENT) && info.dli_saddr == wrapper)
                gt_map_set(&hidden, (uintptr_t)wrapper, (uintptr_t)symbol);
        }
    }
    if (hidden.count)
        dl_iterate_phdr(hide_in_module, &hidden);
    gt_map_release(&hidden);
}

void gt_mpi_hide_absent(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* Until an MPI is loaded, nothing is known to be absent. */
    if (gt_mpi_find("MPI_Init"))
        pthread_once(&once, hide);
}

/* A program may test for MPI_Session_init before any call. Tools do not define PMPI_Comm_size. */
__attribute__((constructor)) static void hide_if_mpi_is_linked(void)
{
    int saved_errno = errno;
    if (gt_find_function(RTLD_NEXT, "PMPI_Comm_size"))
        gt_mpi_hide_absent();
    errno = saved_errno;
}
