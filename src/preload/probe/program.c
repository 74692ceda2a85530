#include "preload/probe/program.h"

#include "common/base/files.h"
#include "common/base/text.h"
#include "preload/probe/elf_sections.h"
#include "preload/record/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char system_folders[] = "/bin/* /sbin/* /usr/bin/* /usr/sbin/*";
static const char shells[] = "sh bash dash zsh ksh ksh93 mksh csh tcsh fish busybox";
static const char launchers[] =
    "mpirun mpirun.* mpiexec mpiexec.* orterun prterun prun oshrun srun "
    "jsrun aprun mpirun_rsh";
static const char daemons[] = "orted prted prte hydra_* pmi_proxy slurmstepd* slurmd* gputrace "
                              "TreeLauncher* cudbgprocess";
static const char cuda_tools[] = "nsys nsys-launcher ncu compute-sanitizer cuda-gdb*";
static const char wrappers[] = "env numactl taskset hwloc-bind nice time timeout stdbuf unshare";
static const char fortran_names[] = "MAIN__ libgfortran* libifcore* libnvf.* libpgf90* libflang* "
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
    program->is_cuda_tool = gt_matches(program->name, cuda_tools);
    program->is_daemon = gt_matches(program->name, daemons) || program->is_cuda_tool;
}

bool gt_is_wrapper_name(const char *name)
{
    return gt_matches(name, wrappers) || gt_matches(name, shells) || gt_matches(name, launchers) ||
           gt_matches(name, daemons) || gt_matches(name, cuda_tools);
}

/* The libraries that it needs, or the compiler's note where the runtime is linked in. */
static bool shows_solver(const struct gt_section *section, void *unused)
{
    (void)unused;
    if (gt_same(section->name, ".dynstr"))
        return gt_section_has_string(section, fortran_names);
    gt_bytes comment = { 0 };
    bool is_fortran = gt_same(section->name, ".comment") && gt_read_section(section, &comment) &&
                      memmem(comment.items, comment.count, "Fortran", strlen("Fortran"));
    gt_vec_release(&comment);
    return is_fortran || gt_matches(section->name, device_sections);
}

bool gt_program_is_solver(void)
{
    return gt_find_section("/proc/self/exe", shows_solver, NULL);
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
