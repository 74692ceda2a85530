#include "report/export/forecast.h"

#include "report/export/overview.h"

#include <inttypes.h>
#include <math.h>

enum {
    MAX_PHASE_ROWS = 24,
    MAX_RANKS_NAMED = 4,
};

/* The table of phases shows means over ranks, so the one path is given to each of them. */
static void print_phases(struct gt_screen *screen, const struct gt_run *run)
{
    struct gt_run along = *run;
    along.phases = (__typeof__(along.phases)){ 0 };
    gt_vec_copy(&along.phases, &run->phases);
    GT_EACH (phase, &along.phases) {
        phase->times = run->forecast.phases.items[phase - along.phases.items];
        phase->most_calls = 0;
        for (int state = 0; state < GT_STATE_COUNT; state++)
            phase->times.state_ns[state] *= run->ranks.count;
    }
    along.phases.items[0].name = "whole path";
    gt_print_phases(screen, &along, MAX_PHASE_ROWS, true);
    gt_vec_release(&along.phases);
}

static void print_ranks(struct gt_screen *screen, const struct gt_run *run)
{
    GT_VEC(uint64_t) left = { 0 };
    uint64_t total_ns = gt_times_total(run->forecast.phases.items);
    const char *list = "";
    gt_vec_copy(&left, &run->forecast.rank_ns);
    for (int named = 0; named < MAX_RANKS_NAMED && left.count; named++) {
        uint64_t *most = left.items;
        GT_EACH (ns, &left)
            most = *ns > *most ? ns : most;
        if (*most)
            list = gt_stringf("%s%s rank %" PRIu64 " for %s", list, named ? "," : "",
                              run->ranks.items[most - left.items].data.process.rank,
                              gt_percent(*most, total_ns));
        *most = 0;
    }
    if (list[0])
        gt_paragraph(screen, GT_STYLE_PLAIN, "  ", gt_stringf("It runs through%s.", list));
    gt_vec_release(&left);
}

static void print_check(struct gt_screen *screen, const struct gt_run *run)
{
    const struct gt_forecast *forecast = &run->forecast;
    double error = (double)forecast->replayed_ns / (double)gt_max(forecast->measured_ns, 1) - 1;
    gt_paragraph(screen, GT_STYLE_PLAIN, "  ",
                 gt_stringf("Replayed unchanged, %s takes %s: %+.2f%% from the measured time.",
                            gt_replayed_part(run), gt_duration(forecast->replayed_ns),
                            100 * error));
    if (forecast->doubt)
        gt_print_note(screen, &(struct gt_note){
                                  .text = gt_stringf("Not to be relied on: %s", forecast->doubt) });
}

static void print_path(struct gt_screen *screen, const struct gt_run *run)
{
    gt_print_heading(screen, "Critical path", "the chain of work that sets the run's length");
    if (run->forecast.obstacle) {
        gt_paragraph(
            screen, GT_STYLE_PLAIN, "  ",
            gt_stringf("Not known, and nothing is predicted: %s.", run->forecast.obstacle));
        return;
    }
    print_phases(screen, run);
    if (run->ranks.count > 1)
        print_ranks(screen, run);
    print_check(screen, run);
}

void gt_print_critical_path(struct gt_screen *screen, const struct gt_run *run)
{
    /* The phases of one thread that waits for nothing are its critical path. */
    bool is_news = run->ranks_expected > 1 || run->tables[GT_TABLE_CUDA].count;
    if (is_news && (run->forecast.obstacle || run->forecast.phases.count))
        print_path(screen, run);
}

const char *gt_describe_what_if(const struct gt_what_if *what_if)
{
    bool is_network = what_if->subject == GT_WHAT_IF_NETWORK;
    const char *subject = is_network ? "the network" : gt_fit_name(what_if->name, 48);
    if (isinf(what_if->speedup))
        return gt_stringf("%s %s", subject, is_network ? "instant" : "free");
    return gt_stringf("%s %gx %s", subject, fmax(what_if->speedup, 1 / what_if->speedup),
                      what_if->speedup < 1 ? "slower" : "faster");
}

static const char *outcome(uint64_t measured_ns, uint64_t expected_ns)
{
    double speedup = (double)measured_ns / (double)expected_ns;
    if (fabs(speedup - 1) < 0.005)
        return "no gain";
    return gt_stringf("%.2fx %s", fmax(speedup, 1 / speedup), speedup < 1 ? "slower" : "faster");
}

void gt_print_what_if(struct gt_screen *screen, const struct gt_run *run)
{
    const struct gt_forecast *forecast = &run->forecast;
    uint64_t measured_ns = run->to_ns - run->from_ns;
    const char *changes = NULL;
    GT_EACH (what_if, &run->request->what_ifs)
        changes = changes ? gt_stringf("%s and %s", changes, gt_describe_what_if(what_if))
                          : gt_describe_what_if(what_if);
    gt_print_title(screen, run);
    gt_end_line(screen);
    gt_paragraph(screen, GT_STYLE_PLAIN, "  ", gt_stringf("With %s:", changes));
    gt_paragraph(screen, GT_STYLE_BOLD, "  ",
                 gt_stringf("Expected: %s -> %s, %s.", gt_duration(measured_ns),
                            gt_duration(forecast->expected_ns),
                            outcome(measured_ns, forecast->expected_ns)));
    gt_paragraph(
        screen, GT_STYLE_PLAIN, "  ",
        gt_stringf(
            "%s takes %s%s, and %s of the critical path.",
            forecast->is_part
                ? gt_stringf("This is scaled up from %s, where that work", gt_replayed_part(run))
                : "That work",
            gt_duration(forecast->changed_ns), run->ranks.count > 1 ? " per rank" : "",
            forecast->changed_critical_ns ? gt_duration(forecast->changed_critical_ns) : "none"));
    GT_EACH (note, &run->notes)
        if (!note->is_minor)
            gt_print_note(screen, note);
    print_path(screen, run);
}
