/* A run that is too short to show how the program performs. */
#include "report/analyse/findings/rules.h"

void gt_find_startup_bound(struct gt_run *run)
{
    uint64_t startup_ns = run->times.state_ns[GT_STARTUP] / run->ranks.count;
    uint64_t rest_ns = gt_time_at_stake(run);
    if (startup_ns <= rest_ns || run->is_window || run->request->phase)
        return;
    struct gt_finding finding = {
        .is_note = true,
        .text = gt_stringf("Start-up and shutdown take %s, and all the rest only %s.",
                           gt_duration(startup_ns), gt_duration(rest_ns)),
        .advice = "Time a larger problem, or more steps.",
    };
    GT_EACH (rank, &run->ranks)
        gt_accuse(&finding, rank);
    gt_add_finding(run, &finding);
}
