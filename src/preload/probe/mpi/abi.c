#include "preload/probe/mpi/abi.h"

#include "common/base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>

struct gt_mpi_abi gt_abi;
struct gt_mpi_queries gt_pmpi;

static const struct gt_mpi_abi open_mpi = {
    .name = "Open MPI",
    .handle_size = sizeof(void *),
    .status_size = 24,
    .source_offset = 0,
    .proc_null = -2,
    .root = -4,
    .any_source = -1,
    .any_tag = -1,
    .error_in_status = 18,
    .thread_multiple = 3,
    .cartesian = 1,
    .graph = 2,
    .in_place = 1,
    .status_ignore = 0,
};

static int find_mpi_file(struct dl_phdr_info *info, size_t size, void *path)
{
    (void)size;
    const char *name = gt_base_name(info->dlpi_name);
    return gt_matches(name, "libmpi.* libmpi-* libmpich.* libmpich-* libmpi_abi.* libmpi_cray.* "
                            "libmpi_gnu* libmpi_intel.* libmpi_nvidia.* libmpi_ibm.*") &&
           gt_format(path, PATH_MAX, "%s", info->dlpi_name);
}

/* Python loads MPI RTLD_LOCAL, out of RTLD_NEXT's sight. The handle is kept for good. */
static void *privately_loaded_mpi(void)
{
    static _Atomic(void *) library;
    char path[PATH_MAX];
    if (!library && dl_iterate_phdr(find_mpi_file, path))
        library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return library;
}

gt_function gt_mpi_find(const char *symbol)
{
    gt_function next = gt_find_function(RTLD_NEXT, symbol);
    void *library = next ? NULL : privately_loaded_mpi();
    return library ? gt_find_function(library, symbol) : next;
}

/* The executable is searched first: it may hold the copy of the object that everyone uses. */
static gt_word find_object(const char *symbol)
{
    void *object = dlsym(RTLD_DEFAULT, symbol);
    if (!object && privately_loaded_mpi())
        object = dlsym(privately_loaded_mpi(), symbol);
    dlerror();
    return (gt_word)object;
}

static bool find_queries(void)
{
    bool found = true;
#define FIND_QUERY(name, parameters)                                                               \
    gt_pmpi.name = (__typeof__(gt_pmpi.name))gt_mpi_find("PMPI_" #name);                           \
    found &= gt_pmpi.name != NULL;
    GT_MPI_QUERIES(FIND_QUERY)
    return found;
}

static bool is_open_mpi(void)
{
    gt_abi = open_mpi;
    gt_abi.comm_world = find_object("ompi_mpi_comm_world");
    gt_abi.comm_null = find_object("ompi_mpi_comm_null");
    gt_abi.byte = find_object("ompi_mpi_byte");
    gt_abi.no_op = find_object("ompi_mpi_op_no_op");
    return gt_abi.comm_world && gt_abi.comm_null && gt_abi.byte;
}

bool gt_mpi_identify(void)
{
    return find_queries() && is_open_mpi();
}

uint64_t gt_mpi_bytes(int64_t count, gt_word type)
{
    int64_t size = 0;
    if (count > 0)
        gt_pmpi.Type_size_x(type, &size);
    return size > 0 ? (uint64_t)count * (uint64_t)size : 0;
}

uint64_t gt_status_bytes(const void *status)
{
    int64_t bytes = 0;
    gt_pmpi.Get_elements_x(status, gt_abi.byte, &bytes);
    return bytes > 0 ? (uint64_t)bytes : 0;
}

bool gt_status_is_cancelled(const void *status)
{
    int is_cancelled = 0;
    gt_pmpi.Test_cancelled(status, &is_cancelled);
    return is_cancelled;
}
