#include "report/export/html/survey.h"

#include "report/analyse/columns.h"
#include "report/export/stream/stream.h"

#include <math.h>

enum {
    MOST_CELLS = 1 << 19, /* of all ranks */
    LEAST_COLUMNS = 128,
    MOST_COLUMNS = 4096,
    BINS = 1 << 16,
};

struct surveyor {
    const struct gt_run *run;
    struct gt_survey survey;
    double column_ns;
    double bin_ns;
    const struct gt_rank *rank;
    gt_columns columns;
    uint64_t starts[BINS]; /* how many spans start in each part of the run */
};

static void pack_column(struct surveyor *surveyor, const struct gt_column *column)
{
    uint8_t packed[1 + GT_STATE_COUNT] = { 0 };
    size_t count = 1;
    for (int state = 0; state < GT_STATE_COUNT; state++) {
        double share = fmin((double)column->state_ns[state] / surveyor->column_ns, 1);
        uint8_t parts = (uint8_t)lround(255 * share);
        if (parts) {
            packed[0] |= 1 << state;
            packed[count++] = parts;
        }
    }
    gt_vec_append(&surveyor->survey.overview, packed, count);
}

/* Where the timeline has holes, the coarser one in the totals still covers the run. */
static void end_rank(struct surveyor *surveyor)
{
    if (!surveyor->rank->timeline_is_whole) {
        gt_vec_release(&surveyor->columns);
        surveyor->columns =
            gt_rank_columns(surveyor->run, surveyor->rank, surveyor->survey.columns, false);
    }
    GT_EACH (column, &surveyor->columns)
        pack_column(surveyor, column);
    gt_vec_release(&surveyor->columns);
}

static void survey_rank(void *context, const struct gt_rank *rank)
{
    struct surveyor *surveyor = context;
    if (surveyor->rank)
        end_rank(surveyor);
    surveyor->rank = rank;
    gt_vec_resize(&surveyor->columns, surveyor->survey.columns);
}

static void survey_span(void *context, const struct gt_span *span)
{
    struct surveyor *surveyor = context;
    double start_ns = (double)gt_excess(span->start_ns, surveyor->run->from_ns);
    double end_ns = (double)gt_excess(span->end_ns, surveyor->run->from_ns);
    if (span->kind != GT_SPAN_STATE) {
        surveyor->starts[(size_t)fmin(start_ns / surveyor->bin_ns, BINS - 1)]++;
        surveyor->survey.span_count++;
        return;
    }
    for (size_t at = gt_whole(start_ns / surveyor->column_ns);
         at < surveyor->columns.count && start_ns < end_ns; at++) {
        double edge_ns = fmin(ceil((double)(at + 1) * surveyor->column_ns), end_ns);
        surveyor->columns.items[at].state_ns[span->state] += (uint64_t)fmax(edge_ns - start_ns, 0);
        start_ns = edge_ns;
    }
}

/* Grows outwards from the middle span, which is as a rule in the solver's steady state. */
static void choose_detail(struct surveyor *surveyor)
{
    const uint64_t *starts = surveyor->starts;
    struct gt_survey *survey = &surveyor->survey;
    size_t first = 0;
    for (uint64_t seen = starts[0]; seen < survey->span_count / 2;)
        seen += starts[++first];
    size_t last = first;
    uint64_t count = starts[first];
    for (size_t width = SIZE_MAX; width != last - first;) {
        width = last - first;
        if (last + 1 < BINS && count + starts[last + 1] <= GT_PAGE_SPANS)
            count += starts[++last];
        if (first > 0 && count + starts[first - 1] <= GT_PAGE_SPANS)
            count += starts[--first];
    }
    /* A burst can put more than a page's worth in one bin. */
    double bins = (double)(last + 1 - first) * fmin(GT_PAGE_SPANS / (double)count, 1);
    survey->detail_from_ns += gt_whole((double)first * surveyor->bin_ns);
    survey->detail_to_ns = survey->detail_from_ns + gt_whole(bins * surveyor->bin_ns);
}

struct gt_survey gt_survey_run(const struct gt_run *run)
{
    struct surveyor *surveyor = gt_allocate(sizeof *surveyor);
    size_t columns = gt_min(gt_max(MOST_CELLS / run->ranks.count, LEAST_COLUMNS), MOST_COLUMNS);
    double run_ns = (double)gt_max(run->to_ns - run->from_ns, 1);
    surveyor->run = run;
    surveyor->column_ns = run_ns / (double)columns;
    surveyor->bin_ns = run_ns / BINS;
    surveyor->survey = (struct gt_survey){ .columns = columns,
                                           .detail_from_ns = run->from_ns,
                                           .detail_to_ns = run->to_ns };
    gt_stream(run, run->from_ns, run->to_ns,
              (struct gt_stream_listener){
                  .on_rank = survey_rank, .on_span = survey_span, .context = surveyor });
    end_rank(surveyor);
    if (surveyor->survey.span_count > GT_PAGE_SPANS)
        choose_detail(surveyor);
    struct gt_survey survey = surveyor->survey;
    free(surveyor);
    return survey;
}
