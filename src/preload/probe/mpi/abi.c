#include "preload/probe/mpi/abi.h"

#include "common/base/text.h"
#include "preload/probe/mpi/datatypes.h"

#include <dlfcn.h>
#include <string.h>

struct gt_mpi_abi gt_abi;
struct gt_mpi_queries gt_pmpi;

static const struct gt_mpi_abi open_mpi = {
    .handle_size = sizeof(void *),
    .status_size = 24,
    .source_offset = 0,
    .proc_null = -2,
    .root = -4,
    .any_source = -1,
    .any_tag = -1,
    .error_in_status = 18,
    .error_pending = 19,
    .thread_multiple = 3,
    .cartesian = 1,
    .graph = 2,
    .in_place = 1,
    .status_ignore = 0,
    .has_isendrecv_status = true,
};

/* MPICH, and Intel MPI, Cray MPICH and MVAPICH, which keep to its ABI. */
static const struct gt_mpi_abi mpich = {
    .handle_size = sizeof(int),
    .status_size = 20,
    .source_offset = 8,
    .proc_null = -1,
    .root = -3,
    .any_source = -2,
    .any_tag = -1,
    .error_in_status = 17,
    .error_pending = 18,
    .thread_multiple = 3,
    .cartesian = 2,
    .graph = 1,
    .in_place = UINTPTR_MAX,
    .status_ignore = 1,
    .comm_world = 0x44000000,
    .comm_null = 0x04000000,
    .byte = 0x4c00010d,
    .no_op = 0x5800000e,
};

static const struct gt_mpi_abi standard = {
    .handle_size = sizeof(void *),
    .status_size = 32,
    .source_offset = 0,
    .proc_null = -3,
    .root = -4,
    .any_source = -1,
    .any_tag = -2,
    .error_in_status = 19,
    .error_pending = 18,
    .thread_multiple = 4096,
    .cartesian = 211,
    .graph = 212,
    .in_place = 1,
    .status_ignore = 0,
    .comm_world = 0x101,
    .comm_null = 0x100,
    .byte = 0x247,
    .no_op = 0x3d,
};

static const char mpi_files[] =
    "libmpi.* libmpi-* libmpich.* libmpich-* libmpi_abi.* libmpi_cray.* "
    "libmpi_gnu* libmpi_intel.* libmpi_nvidia.* libmpi_ibm.*";

/* Python loads MPI RTLD_LOCAL, out of RTLD_NEXT's sight. The handle is kept for good. */
static void *privately_loaded_mpi(void)
{
    static _Atomic(void *) library;
    char path[PATH_MAX];
    if (!library && gt_find_loaded(mpi_files, path))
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
gt_word gt_mpi_find_object(const char *symbol)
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
    gt_abi.comm_world = gt_mpi_find_object("ompi_mpi_comm_world");
    gt_abi.comm_null = gt_mpi_find_object("ompi_mpi_comm_null");
    gt_abi.byte = gt_mpi_find_object("ompi_mpi_byte");
    gt_abi.no_op = gt_mpi_find_object("ompi_mpi_op_no_op");
    return gt_abi.comm_world && gt_abi.comm_null && gt_abi.byte;
}

/* A library with an ABI of its own has this function too, and gives a version of -1. */
static bool is_standard_abi(void)
{
    int (*get_version)(int *, int *) = (int (*)(int *, int *))gt_mpi_find("PMPI_Abi_get_version");
    int major = 0;
    int minor = 0;
    gt_abi = standard;
    return get_version && get_version(&major, &minor) == GT_MPI_SUCCESS && major == 1;
}

static bool is_mpich(void)
{
    static const char *const names[] = { "MPICH", "Intel(R) MPI", "MVAPICH", "ParaStation" };
    static char version[8192];
    int length = 0;
    gt_pmpi.Get_library_version(version, &length);
    gt_abi = mpich;
    for (size_t i = 0; i < GT_COUNT(names); i++)
        if (strstr(version, names[i]))
            return true;
    return false;
}

bool gt_mpi_identify(void)
{
    return find_queries() && (is_standard_abi() || is_open_mpi() || is_mpich());
}

uint64_t gt_mpi_bytes(int64_t count, gt_word type)
{
    int64_t size = count > 0 ? gt_type_size(type) : 0;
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
