#include "report/analyse/outline.h"

/* Shares of the whole run. */
static const double least_brief_share = 0.01;
static const double least_detailed_share = 0.005;
static const double most_skipped_share = 0.03;

struct choice {
    uint32_t phase;
    size_t parent; /* among the choices */
    uint64_t ns;
    bool is_mark;
    bool is_taken;
};

struct chooser {
    const struct gt_run *run;
    bool is_detailed;
    GT_VEC(struct choice) choices;
};

static const struct gt_phase *phase_at(const struct chooser *chooser, uint32_t id)
{
    return &chooser->run->phases.items[id];
}

static uint64_t time_of(const struct chooser *chooser, uint32_t id)
{
    return gt_times_total(&phase_at(chooser, id)->times);
}

static bool is_share(const struct chooser *chooser, uint64_t ns, double share)
{
    return (double)ns >= share * (double)time_of(chooser, 0);
}

/* Follows a chain of functions that only pass their time down, to the one that spends it. */
static uint32_t end_of_chain(const struct chooser *chooser, uint32_t top)
{

    uint64_t top_ns = time_of(chooser, top);
    uint32_t id = top;
    uint32_t child = phase_at(chooser, id)->first_child;
    while (child && phase_at(chooser, id)->kind == GT_PHASE_FUNCTION &&
           !gt_is_requested_phase(chooser->run, phase_at(chooser, id)->name)) {
        uint64_t skipped_ns = gt_excess(time_of(chooser, id), time_of(chooser, child));
        if (phase_at(chooser, child)->kind == GT_PHASE_FUNCTION &&
            time_of(chooser, child) >= top_ns - top_ns / 10 &&
            !is_share(chooser, skipped_ns, most_skipped_share)) {
            id = child;
            child = phase_at(chooser, id)->first_child;
        } else {
            child = phase_at(chooser, child)->next_sibling;
        }
    }
    return id;
}

/* The summary keeps to the program's own marks, unless they leave most of the work unnamed. */
static bool shows_functions_under(const struct chooser *chooser, uint32_t id)
{
    const struct gt_phase *phase = phase_at(chooser, id);
    if (chooser->is_detailed || phase->kind == GT_PHASE_FUNCTION)
        return true;
    uint64_t marked_ns = 0;
    for (uint32_t child = phase->first_child; child; child = phase_at(chooser, child)->next_sibling)
        if (phase_at(chooser, child)->kind == GT_PHASE_MARK)
            marked_ns += time_of(chooser, child);
    return id == 0 && marked_ns <= (time_of(chooser, 0) - phase->times.state_ns[GT_STARTUP]) / 2;
}

/* Two chains that end in one function would read the same, so they keep their own names. */
static uint32_t phase_to_show(const struct chooser *chooser, uint32_t id)
{
    const struct gt_phase *phase = phase_at(chooser, id);
    uint32_t end = end_of_chain(chooser, id);
    for (uint32_t other = phase_at(chooser, phase->parent)->first_child; other && end != id;
         other = phase_at(chooser, other)->next_sibling)
        if (other != id && is_share(chooser, time_of(chooser, other), least_detailed_share) &&
            phase_at(chooser, end_of_chain(chooser, other))->name == phase_at(chooser, end)->name)
            return id;
    return end;
}

static void offer_children(struct chooser *chooser, size_t parent)
{
    uint32_t id = chooser->choices.items[parent].phase;
    bool shows_functions = shows_functions_under(chooser, id);
    double least_share = chooser->is_detailed ? least_detailed_share : least_brief_share;
    for (uint32_t child = phase_at(chooser, id)->first_child; child;
         child = phase_at(chooser, child)->next_sibling) {
        const struct gt_phase *phase = phase_at(chooser, child);
        struct choice choice = { .phase = phase_to_show(chooser, child),
                                 .parent = parent,
                                 .is_mark = phase->kind == GT_PHASE_MARK };
        choice.ns = time_of(chooser, choice.phase);
        bool is_kind_shown =
            phase->kind == GT_PHASE_FUNCTION ? shows_functions : chooser->is_detailed;
        if (choice.is_mark
                ? choice.ns || phase->most_calls
                : is_kind_shown && choice.ns && is_share(chooser, choice.ns, least_share))
            gt_vec_add(&chooser->choices, choice);
    }
}

static bool outranks(const struct choice *a, const struct choice *b, bool marks_first)
{
    return !b || (marks_first && a->is_mark != b->is_mark ? a->is_mark : a->ns > b->ns);
}

static bool take_best(struct chooser *chooser)
{
    struct choice *best = NULL;
    GT_EACH (choice, &chooser->choices)
        if (!choice->is_taken && outranks(choice, best, chooser->is_detailed))
            best = choice;
    if (!best)
        return false;
    best->is_taken = true;
    offer_children(chooser, (size_t)(best - chooser->choices.items));
    return true;
}

/* Depth first, the marks and then the rest, each longest first. It uses the choices up. */
static gt_outline list_taken(struct chooser *chooser)
{
    gt_outline outline = { 0 };
    struct choice *choices = chooser->choices.items;
    size_t at = 0;
    gt_vec_add(&outline, ((struct gt_outline_row){ 0, 0 }));
    choices[0].is_taken = false;
    for (int depth = 0; depth >= 0;) {
        struct choice *next = NULL;
        GT_EACH (choice, &chooser->choices)
            if (choice->is_taken && choice->parent == at && outranks(choice, next, true))
                next = choice;
        depth += next ? 1 : -1;
        at = next ? (size_t)(next - choices) : choices[at].parent;
        if (next) {
            next->is_taken = false;
            gt_vec_add(&outline, ((struct gt_outline_row){ next->phase, depth }));
        }
    }
    return outline;
}

gt_outline gt_outline_phases(const struct gt_run *run, size_t max_rows, bool is_detailed)
{
    struct chooser chooser = { .run = run, .is_detailed = is_detailed };
    gt_vec_resize(&chooser.choices, 1);
    for (size_t rows = 0; rows < gt_max(max_rows, 1) && take_best(&chooser); rows++)
        continue;
    gt_outline outline = list_taken(&chooser);
    gt_vec_release(&chooser.choices);
    return outline;
}
