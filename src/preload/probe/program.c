#include "preload/probe/program.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "preload/record/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static const char system_folders[] = "/bin/* /sbin/* /usr/bin/* /usr/sbin/*";
static const char shells[] = "sh bash dash zsh ksh ksh93 mksh csh tcsh fish busybox";
static const char launchers[] =
    "mpirun mpirun.* mpiexec mpiexec.* orterun prterun prun oshrun srun "
    "jsrun aprun mpirun_rsh";
static const char daemons[] = "orted prted prte hydra_* pmi_proxy slurmstepd* slurmd* gputrace "
                              "nsys nsys-launcher ncu";
static const char wrappers[] = "env numactl taskset hwloc-bind nice time timeout stdbuf unshare";
static const char fortran_runtimes[] = "libgfortran* libifcore* libnvf.* libpgf90* libflang* "
                                       "libFortranRuntime* libxlf90* libf.so*";
static const char device_sections[] = ".nv_fatbin .nvFatBinSegment __nv_relfatbin "
                                      ".gnu.offload_funcs .llvm.offloading omp_offloading_entries";

void gt_program_identify(struct gt_program *program)
{
    ssize_t length = readlink("/proc/self/exe", program->path, sizeof program->path - 1);
    program->path[length > 0 ? length : 0] = '\0';
    program->name = gt_base_name(program->path);
    program->is_system = gt_matches(program->path, system_folders);
    program->is_shell = gt_matches(program->name, shells);
    /* Open MPI 5's mpirun becomes prterun, which is a link to the daemon prte. */
    program->is_launcher =
        gt_matches(program->name, launchers) ||
        (gt_same(program->name, "prte") && !gt_same(program_invocation_short_name, "prte"));
    program->is_daemon = gt_matches(program->name, daemons);
}

bool gt_is_wrapper_name(const char *name)
{
    return gt_matches(name, wrappers) || gt_matches(name, shells) || gt_matches(name, launchers) ||
           gt_matches(name, daemons);
}

static bool read_section(int fd, const ElfW(Shdr) * section, gt_bytes *contents)
{
    if (section->sh_size > 4 * GT_MIB || !gt_vec_resize(contents, section->sh_size + 1))
        return false;
    contents->items[section->sh_size] = '\0';
    return gt_read_at(fd, contents->items, section->sh_size, section->sh_offset) ==
           section->sh_size;
}

/* Whether a table of strings, one after another, has one that matches. */
static bool has_string(const gt_bytes *table, const char *patterns)
{
    for (size_t at = 0; at < table->count; at += strlen((const char *)table->items + at) + 1)
        if (gt_matches((const char *)table->items + at, patterns))
            return true;
    return false;
}

static bool section_shows_solver(int fd, const ElfW(Shdr) * section, const char *name)
{
    gt_bytes contents = { 0 };
    bool shows = gt_matches(name, device_sections);
    /* The libraries that it needs, or the compiler's note where the runtime is linked in. */
    if (gt_same(name, ".dynstr") && read_section(fd, section, &contents))
        shows = has_string(&contents, fortran_runtimes) || has_string(&contents, "MAIN__");
    else if (gt_same(name, ".comment") && read_section(fd, section, &contents))
        shows = memmem(contents.items, contents.count, "Fortran", strlen("Fortran")) != NULL;
    gt_vec_release(&contents);
    return shows;
}

static bool file_shows_solver(int fd)
{
    ElfW(Ehdr) header;
    GT_VEC(ElfW(Shdr)) sections = { 0 };
    gt_bytes names = { 0 };
    bool shows = false;
    if (gt_read_at(fd, &header, sizeof header, 0) == sizeof header &&
        header.e_shstrndx < header.e_shnum && gt_vec_resize(&sections, header.e_shnum) &&
        gt_read_at(fd, sections.items, header.e_shnum * sizeof(ElfW(Shdr)), header.e_shoff) &&
        read_section(fd, &sections.items[header.e_shstrndx], &names))
        GT_EACH (section, &sections)
            shows = shows || (section->sh_name < names.count &&
                              section_shows_solver(fd, section,
                                                   (const char *)names.items + section->sh_name));
    gt_vec_release(&sections);
    gt_vec_release(&names);
    return shows;
}

bool gt_program_is_solver(void)
{
    uint64_t size;
    int fd = gt_open_regular("/proc/self/exe", &size);
    if (fd < 0)
        return false;
    bool is_solver = file_shows_solver(fd);
    close(fd);
    return is_solver;
}

bool gt_program_may_use_gpu(const struct gt_program *program)
{
    char library[PATH_MAX];
    if (program->is_shell)
        return false;
    return !program->is_system || program->is_launcher || program->is_daemon ||
           gt_matches(program->name, "python* julia* octave*") ||
           gt_find_loaded("libmpi* libcuda* libcublas* libnv*", library);
}

const char *gt_library_path(void)
{
    static char path[PATH_MAX];
    Dl_info info;
    if (!path[0] && dladdr(path, &info) && !realpath(info.dli_fname, path))
        path[0] = '\0';
    return path;
}
