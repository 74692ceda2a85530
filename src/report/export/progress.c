#include "report/export/progress.h"

#include "common/base/clock.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const uint64_t first_delay_ns = 500 * GT_MILLISECOND;
static const uint64_t interval_ns = 100 * GT_MILLISECOND;

static uint64_t due_ns;
static bool is_shown;

void gt_show_progress(const char *stage, double fraction)
{
    uint64_t now_ns = gt_clock_ns(GT_CLOCK);
    if (!due_ns)
        due_ns = now_ns + first_delay_ns;
    if (now_ns < due_ns)
        return;
    due_ns = now_ns + interval_ns;
    is_shown = isatty(STDERR_FILENO);
    if (is_shown)
        fprintf(stderr, "\rgputrace: %s %.0f%%\033[K", stage, 100 * fmin(fraction, 1));
}

void gt_end_progress(void)
{
    if (is_shown)
        fputs("\r\033[K", stderr);
    is_shown = false;
}
