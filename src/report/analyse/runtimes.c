#include "report/analyse/runtimes.h"

#include "common/base/hash.h"
#include "common/base/map.h"
#include "common/base/text.h"

#include <ctype.h>
#include <string.h>

static const char openmp_modules[] = "libgomp* libomp.* libiomp* libnvomp*";

static const char runtime_modules[] =
    /* The system. */
    "libc.so* libc-2* libm.so* libm-2* libmvec* libpthread* libdl.* libdl-* librt.* librt-* ld-* "
    "ld64* linux-vdso* linux-gate* libgcc_s* libatomic* libunwind* libnuma* libffi* libasan* "
    /* Languages. */
    "libstdc++* libc++* libgfortran* libquadmath* libifcore* libifport* libimf* libintlc* libsvml* "
    "libirc* libnvf.* libnvc.* libnvcpumath* libnvhpc* libacc* libpgf90* libflang* libpython* "
    "python python2* python3* _ctypes* "
    /* MPI and what it stands on. */
    "libmpi.* libmpi_* libmpi-* libmpich* libmpifort* libmpicxx* libopen-* mca_* libmca_* libpmi* "
    "libucp.* libucs.* libuct.* libucm.* libfabric* libhwloc* libevent* MPI.* "
    /* CUDA. */
    "libcuda.* libcudart* libcupti* libcublas* libcusparse* libcusolver* libcufft* libcurand* "
    "libcudnn* libnccl* libnvshmem* libnvidia-* libnvrtc* libnvJitLink* libnvToolsExt* libkokkos*";

static const char runtime_functions[] =
    "_start __libc_* _init _fini __static_initialization* _GLOBAL__* std::* __gnu_cxx::* "
    "thrust::* cub::* cuda::* Kokkos::* __device_stub* __wrapper__device_stub* __cuda* __nv* "
    "__sti____cuda* cudart::* libcudart_static_* nvtx* gputrace_* _gfortran* GOMP_* GOACC_* "
    "__kmp* __intel_* _intel_* .omp_outlined* __omp_outlined*";

enum module_kind {
    PROGRAM_MODULE = 1,
    RUNTIME_MODULE,
    OPENMP_MODULE,
};

/* Every rank asks about the same modules and places, so the answers are kept. */
static enum module_kind kind_of_module(const char *file)
{
    static struct gt_map kinds;
    uint64_t key = gt_hash_text(file, 0);
    if (!gt_map_get(&kinds, key))
        gt_map_set(&kinds, key,
                   gt_matches(gt_base_name(file), openmp_modules)                ? OPENMP_MODULE
                   : !file[0] || gt_matches(gt_base_name(file), runtime_modules) ? RUNTIME_MODULE
                                                                                 : PROGRAM_MODULE);
    return (enum module_kind)gt_map_get(&kinds, key);
}

bool gt_is_openmp_module(const char *file)
{
    return kind_of_module(file) == OPENMP_MODULE;
}

bool gt_is_runtime_module(const char *file)
{
    return kind_of_module(file) != PROGRAM_MODULE;
}

bool gt_is_cuda_entry(const struct gt_place *place)
{
    /* A program's own cudaCheckError has a source file, or is a leaf; the runtime's have none. */
    const char *name = place->function;
    return !place->file[0] &&
           ((gt_starts_with(name, "cuda") && isupper((unsigned char)name[strlen("cuda")])) ||
            gt_starts_with(name, "__cuda"));
}

/* A template that is instantiated for a lambda has no qualified name, so only its file tells. */
static bool is_runtime_source(const char *file)
{
    static const char *const folders[] = { "/include/c++/",    "/include/bits/", "-linux-gnu/bits/",
                                           "/include/thrust/", "/include/cub/",  "/include/cccl/" };
    for (size_t i = 0; i < GT_COUNT(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    return gt_ends_with(file, "intrin.h") ||
           gt_matches(gt_base_name(file),
                      "Kokkos_* cuda_runtime.h device_functions.h gputrace.h gputrace.f90");
}

bool gt_is_runtime_place(const struct gt_place *place)
{
    static struct gt_map answers; /* each plus one */
    uint64_t key = gt_hash_pair((uintptr_t)place->function, (uintptr_t)place->file);
    if (!gt_map_get(&answers, key))
        gt_map_set(&answers, key,
                   1 + (gt_matches(place->function, runtime_functions) || gt_is_cuda_entry(place) ||
                        is_runtime_source(place->file)));
    return gt_map_get(&answers, key) > 1;
}
