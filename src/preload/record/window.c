#include "preload/record/window.h"

/* Past this, a new window joins the one before. */
static const size_t most_windows = 1 << 14;

static enum gt_window_kind kind;
static GT_VEC(struct gt_kept_window) windows;

void gt_window_start(const struct gt_window_setting *setting)
{
    kind = setting->kind;
    if (kind == GT_WINDOW_TIMED)
        gt_vec_add(&windows,
                   ((struct gt_kept_window){ setting->from_ns, gt_min(setting->to_ns, GT_NEVER) }));
}

bool gt_window_follows_program(void)
{
    return kind == GT_WINDOW_API;
}

static struct gt_kept_window *latest(void)
{
    return windows.count ? &windows.items[windows.count - 1] : NULL;
}

void gt_window_switch(bool is_on, uint64_t now_ns)
{
    bool is_open = windows.count && latest()->to_ns == GT_NEVER;
    if (is_on == is_open)
        return;
    if (is_open)
        latest()->to_ns = gt_max(now_ns, latest()->from_ns);
    else if (windows.count == most_windows)
        latest()->to_ns = GT_NEVER;
    else
        gt_vec_add(&windows, ((struct gt_kept_window){ now_ns, GT_NEVER }));
}

bool gt_window_is_near(uint64_t settled_ns, uint64_t now_ns)
{
    const struct gt_kept_window *window = latest();
    return kind == GT_WINDOW_WHOLE ||
           (window && now_ns >= window->from_ns && settled_ns < window->to_ns);
}

void gt_window_describe(struct gt_snapshot *snapshot)
{
    gt_vec_copy(&snapshot->windows, &windows);
    if (kind != GT_WINDOW_WHOLE && snapshot->process.timeline_end == GT_TIMELINE_WHOLE)
        snapshot->process.timeline_end = GT_TIMELINE_WINDOWED;
}
