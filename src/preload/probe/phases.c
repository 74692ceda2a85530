/* The hooks behind gputrace.h and its Fortran module. Their names are part of the interface. */
#include "preload/probe/process.h"
#include "preload/record/thread.h"

/* The other sources of marks use addresses and serial numbers, none of them this small. */
static const uint64_t own_domain = 1;

GT_EXPORT void gputrace_hook_begin(const char *name);
GT_EXPORT void gputrace_hook_end(const char *unused);

void gputrace_hook_begin(const char *name)
{
    if (gt_unlikely(!gt_current_thread))
        gt_process_wake();
    gt_mark_begin(name, own_domain, false);
}

void gputrace_hook_end(const char *unused)
{
    (void)unused;
    gt_mark_end(own_domain);
}
