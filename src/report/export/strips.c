#include "report/export/strips.h"

#include "report/analyse/columns.h"
#include "report/export/overview.h"
#include "report/export/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    SUMMARY_STRIPS = 4,
    MAX_PHASE_LEVELS = 3,
    TICK_COLUMNS = 10,
};

struct canvas {
    struct gt_screen *screen;
    const struct gt_run *run;
    int label_width;
    size_t columns;
    bool state_was_drawn[GT_STATE_COUNT];
};

static const char *rank_label(const struct gt_rank *rank)
{
    return gt_stringf("rank %" PRIu64, rank->data.process.rank);
}

static struct canvas make_canvas(struct gt_screen *screen, const struct gt_run *run, size_t width)
{
    size_t label_width = gt_max(strlen(rank_label(&run->ranks.items[run->ranks.count - 1])),
                                run->request->is_brief ? 0 : strlen("transfer"));
    return (struct canvas){ .screen = screen,
                            .run = run,
                            .label_width = (int)label_width,
                            .columns = gt_min(width - label_width - 4, GT_MAX_COLUMNS) };
}

static void put_label(const struct canvas *canvas, const char *label)
{
    gt_put(canvas->screen, GT_STYLE_PLAIN, gt_stringf("  %-*s  ", canvas->label_width, label));
}

/* GT_STATE_COUNT where the rank was not alive. */
static enum gt_state main_state(const struct gt_column *column)
{
    enum gt_state most = GT_GPU_COMPUTE;
    for (int state = 0; state < GT_STATE_COUNT; state++)
        if (column->state_ns[state] > column->state_ns[most])
            most = state;
    return column->state_ns[most] ? most : GT_STATE_COUNT;
}

static void draw_states(struct canvas *canvas, const struct gt_rank *rank,
                        const gt_columns *columns)
{
    put_label(canvas, rank_label(rank));
    for (size_t at = 0; at < columns->count;) {
        char letters[GT_MAX_COLUMNS + 1] = "";
        enum gt_state state = main_state(&columns->items[at]);
        bool is_alive = state != GT_STATE_COUNT;
        for (size_t i = 0; at < columns->count && main_state(&columns->items[at]) == state; at++)
            letters[i++] = (char)(is_alive ? gt_states[state].letter : ' ');
        if (is_alive)
            canvas->state_was_drawn[state] = true;
        if (is_alive || at < columns->count)
            gt_put(canvas->screen, is_alive ? (enum gt_style)state : GT_STYLE_PLAIN, letters);
    }
    gt_end_line(canvas->screen);
}

static void draw_key(const struct canvas *canvas)
{
    static const enum gt_state order[] = { GT_GPU_COMPUTE,   GT_HOST_COMPUTE,  GT_TRANSFER,
                                           GT_COMMUNICATION, GT_CUDA_OVERHEAD, GT_IO,
                                           GT_STARTUP };
    for (size_t i = 0; i < GT_COUNT(order); i++)
        if (canvas->state_was_drawn[order[i]])
            gt_put(canvas->screen, (enum gt_style)order[i],
                   gt_stringf("  %c %s", gt_states[order[i]].letter, gt_states[order[i]].label));
    gt_end_line(canvas->screen);
}

static const struct gt_rank *longest_waiting_rank(const struct gt_run *run)
{
    const struct gt_rank *longest = run->ranks.items;
    GT_EACH (rank, &run->ranks)
        if (rank->times.wait_ns > longest->times.wait_ns)
            longest = rank;
    return longest;
}

void gt_print_strips(struct gt_screen *screen, const struct gt_run *run)
{
    struct canvas canvas = make_canvas(screen, run, GT_SCREEN_WIDTH);
    const struct gt_rank *slowest = gt_slowest_rank(run);
    const struct gt_rank *longest_waiting = longest_waiting_rank(run);
    GT_EACH (rank, &run->ranks) {
        if (run->ranks.count > SUMMARY_STRIPS && rank != slowest && rank != longest_waiting &&
            rank != run->ranks.items && rank != run->ranks.items + run->ranks.count - 1)
            continue;
        gt_columns columns = gt_rank_columns(run, rank, canvas.columns, false);
        draw_states(&canvas, rank, &columns);
        gt_vec_release(&columns);
    }
    draw_key(&canvas);
}

static void put_trimmed(const struct canvas *canvas, const char *label, const char *text)
{
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (!length)
        return;
    put_label(canvas, label);
    gt_line(canvas->screen, "%.*s", (int)length, text);
}

static void draw_axis(const struct canvas *canvas)
{
    const struct gt_run *run = canvas->run;
    uint64_t column_ns = (run->to_ns - run->from_ns) / canvas->columns;
    /* As many decimals as it takes to tell one tick from the next. */
    int decimals = 0;
    for (uint64_t step = GT_SECOND; step > column_ns && decimals < 7; step /= 10)
        decimals++;
    const char *axis = "";
    for (size_t at = 0; at + TICK_COLUMNS <= canvas->columns; at += TICK_COLUMNS)
        axis =
            gt_stringf("%s|%-*.*s", axis, TICK_COLUMNS - 1, TICK_COLUMNS - 1,
                       gt_stringf("%.*f", decimals, (double)(run->from_ns + at * column_ns) / 1e9));
    put_trimmed(canvas, "seconds", axis);
}

/* The phase that holds this one at a level, counted from 1, or 0 if it is not that deep. */
static uint32_t ancestor_at(const struct gt_run *run, uint32_t phase, int level)
{
    int depth = 0;
    for (uint32_t id = phase; id; id = run->phases.items[id].parent)
        depth++;
    for (; depth > level; depth--)
        phase = run->phases.items[phase].parent;
    return depth == level ? phase : 0;
}

static void draw_phases(const struct canvas *canvas, const gt_columns *columns, int level)
{
    const struct gt_run *run = canvas->run;
    const char *row = "";
    bool names_any = false;
    for (size_t at = 0; at < columns->count;) {
        uint32_t phase = ancestor_at(run, columns->items[at].phase, level);
        size_t width = 0;
        for (; at < columns->count && ancestor_at(run, columns->items[at].phase, level) == phase;
             at++)
            width++;
        const char *label =
            !phase      ? ""
            : width > 4 ? gt_stringf("[%s", gt_fit(run->phases.items[phase].name, width - 1))
                        : "[";
        names_any |= phase && width > 4;
        row = gt_stringf("%s%s", row, label);
        for (size_t used = gt_width(label); used < width; used++)
            row = gt_stringf("%s%c", row, phase ? '-' : ' ');
    }
    if (names_any)
        put_trimmed(canvas, "phase", row);
}

/* A state that never takes most of a column shows in no strip, so the shares are drawn too. */
static void draw_share(const struct canvas *canvas, const char *label, enum gt_headline headline,
                       const gt_columns *sums)
{
    char row[GT_MAX_COLUMNS + 1] = "";
    for (size_t at = 0; at < sums->count; at++) {
        struct gt_times times = { 0 };
        memcpy(times.state_ns, sums->items[at].state_ns, sizeof times.state_ns);
        double share =
            (double)gt_times_headline(&times, headline) / (double)gt_max(gt_times_total(&times), 1);
        row[at] = " 123456789#"[gt_min((size_t)(10 * share + 0.5), 10)];
    }
    put_trimmed(canvas, label, row);
}

static gt_columns draw_ranks(struct canvas *canvas)
{
    gt_columns sums = { 0 };
    gt_vec_resize(&sums, canvas->columns);
    GT_EACH (rank, &canvas->run->ranks) {
        gt_columns columns = gt_rank_columns(canvas->run, rank, canvas->columns, true);
        for (int level = 1; rank == canvas->run->ranks.items && level <= MAX_PHASE_LEVELS; level++)
            draw_phases(canvas, &columns, level);
        draw_states(canvas, rank, &columns);
        for (size_t at = 0; at < sums.count; at++)
            for (int state = 0; state < GT_STATE_COUNT; state++)
                sums.items[at].state_ns[state] += columns.items[at].state_ns[state];
        gt_vec_release(&columns);
    }
    return sums;
}

void gt_print_timeline(struct gt_screen *screen, const struct gt_run *run, size_t width)
{
    struct canvas canvas = make_canvas(screen, run, width);
    gt_print_title(screen, run);
    gt_end_line(screen);
    draw_axis(&canvas);
    gt_columns sums = draw_ranks(&canvas);
    gt_end_line(screen);
    draw_share(&canvas, "compute", GT_HEADLINE_COMPUTE, &sums);
    draw_share(&canvas, "transfer", GT_HEADLINE_TRANSFER, &sums);
    draw_share(&canvas, "comm", GT_HEADLINE_COMMUNICATION, &sums);
    gt_vec_release(&sums);
    gt_end_line(screen);
    draw_key(&canvas);
    gt_paragraph(screen, GT_STYLE_PLAIN, "  ",
                 gt_stringf("A column is %s. A letter is the state that took most of it; digits "
                            "are tenths of it over all ranks, and # is all of it. Zoom with --from "
                            "and --to.",
                            gt_duration((run->to_ns - run->from_ns) / canvas.columns)));
    GT_EACH (note, &run->notes)
        if (!note->is_minor)
            gt_print_note(screen, note);
}
