/*
 * Kokkos regions and kernel labels as phases, through its tools interface. Kokkos opens the
 * library named in KOKKOS_TOOLS_LIBS and looks these functions up in it.
 */
#include "common/base/text.h"
#include "preload/record/thread.h"

static const uint64_t region_domain = 2;
static const uint64_t kernel_domain = 3;

GT_EXPORT void kokkosp_request_tool_settings(uint32_t count, bool *requires_global_fencing);
GT_EXPORT void kokkosp_push_profile_region(const char *name);
GT_EXPORT void kokkosp_pop_profile_region(void);

/* Otherwise Kokkos would wait for the GPU after every kernel, and change what is measured. */
void kokkosp_request_tool_settings(uint32_t count, bool *requires_global_fencing)
{
    if (count >= 1)
        *requires_global_fencing = false;
}

void kokkosp_push_profile_region(const char *name)
{
    gt_mark_begin(name, region_domain, false);
}

void kokkosp_pop_profile_region(void)
{
    gt_mark_end(region_domain);
}

static void begin_kernel(const char *label, uint32_t device, uint64_t *id)
{
    (void)device;
    *id = 0;
    gt_mark_begin(label, kernel_domain, label && gt_starts_with(label, "Kokkos::"));
}

static void end_kernel(uint64_t id)
{
    (void)id;
    gt_mark_end(kernel_domain);
}

#define KERNEL_HOOKS(pattern)                                                                      \
    GT_EXPORT __typeof__(begin_kernel) kokkosp_begin_##pattern                                     \
        __attribute__((alias("begin_kernel")));                                                    \
    GT_EXPORT __typeof__(end_kernel) kokkosp_end_##pattern __attribute__((alias("end_kernel")))

KERNEL_HOOKS(parallel_for);
KERNEL_HOOKS(parallel_reduce);
KERNEL_HOOKS(parallel_scan);
