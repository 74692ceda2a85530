#include "report/export/html/lanes.h"

#include "common/base/hash.h"
#include "common/format/varint.h"
#include "report/export/html/document.h"
#include "report/export/html/facts.h"
#include "report/export/html/survey.h"

/* Outside the detail, a page keeps the long spans, and a few instances of each finding. */
enum {
    LONG_COLUMNS = 8,
    MOST_LONG_SPANS = GT_PAGE_SPANS / 8,
    MOST_INSTANCES = 64,
    MOST_FLOWS = GT_PAGE_SPANS,
};

/* In the order of a thread's rows. */
enum row_kind {
    BAND,
    PHASES,
    MPI_CALLS,
    CUDA_CALLS,
    STREAM,
};

/* Spans that do not overlap. A thread has a row for each depth of phase, and two for calls. */
struct row {
    struct gt_span_lane lane;
    enum row_kind kind;
    uint32_t depth;
    uint64_t count;
    uint64_t end_ns;
    gt_bytes packed;
};

struct packer {
    const struct gt_run *run;
    struct gt_survey survey;
    struct gt_page_facts facts;
    GT_VEC(struct row) rows;
    struct gt_map row_ids;
    uint64_t span_count;
    uint64_t long_count; /* of the rank in hand */
    uint64_t instance_counts[32];
    uint64_t flow_count;
    uint64_t last_flow_ns;
    gt_bytes flows;
};

static size_t row_of(struct packer *packer, const struct gt_span_lane *lane, enum row_kind kind,
                     uint32_t depth)
{
    uint64_t key = gt_hash_pair((uint64_t)lane->id << 8 | kind, depth);
    if (!gt_map_get(&packer->row_ids, key)) {
        gt_vec_add(&packer->rows, ((struct row){ .lane = *lane, .kind = kind, .depth = depth }));
        gt_map_set(&packer->row_ids, key, packer->rows.count);
    }
    return gt_map_get(&packer->row_ids, key) - 1;
}

static size_t row_holding(struct packer *packer, const struct gt_span *span)
{
    static const enum row_kind kinds[GT_SPAN_KIND_COUNT] = {
        [GT_SPAN_STATE] = BAND,    [GT_SPAN_MARK] = PHASES,     [GT_SPAN_FUNCTION] = PHASES,
        [GT_SPAN_MPI] = MPI_CALLS, [GT_SPAN_CUDA] = CUDA_CALLS, [GT_SPAN_KERNEL] = STREAM,
        [GT_SPAN_COPY] = STREAM,   [GT_SPAN_MEMSET] = STREAM,
    };
    enum row_kind kind = kinds[span->kind];
    return row_of(packer, span->lane, kind, kind == PHASES ? span->depth : 0);
}

/* The GPU and other threads may outlast the run's axis, and then belong with its end. */
static bool is_in_detail(const struct packer *packer, uint64_t start_ns, uint64_t end_ns)
{
    return end_ns >= packer->survey.detail_from_ns &&
           gt_min(start_ns, packer->run->to_ns) <= packer->survey.detail_to_ns;
}

static bool is_kept_outside(struct packer *packer, const struct gt_span *span)
{
    const struct gt_run *run = packer->run;
    uint64_t long_ns = (run->to_ns - run->from_ns) / packer->survey.columns * LONG_COLUMNS;
    if (span->kind == GT_SPAN_STATE)
        return false;
    if (span->end_ns - span->start_ns > long_ns &&
        packer->long_count++ < MOST_LONG_SPANS / run->ranks.count)
        return true;
    bool is_wanted = false;
    for (uint32_t bits = gt_findings_of(&packer->facts, span); bits; bits &= bits - 1)
        is_wanted |= packer->instance_counts[__builtin_ctz(bits)]++ < MOST_INSTANCES;
    return is_wanted;
}

/* Both rows, the start less the previous arrow's, and the length. */
static void add_flow(struct packer *packer, size_t from, size_t to, uint64_t start_ns,
                     uint64_t end_ns)
{
    if (packer->flow_count == MOST_FLOWS || !is_in_detail(packer, start_ns, start_ns) ||
        !is_in_detail(packer, end_ns, end_ns))
        return;
    gt_append_varint(&packer->flows, from);
    gt_append_varint(&packer->flows, to);
    gt_append_varint(&packer->flows, gt_zigzag(start_ns - packer->last_flow_ns));
    gt_append_varint(&packer->flows, gt_zigzag(end_ns - start_ns));
    packer->last_flow_ns = start_ns;
    packer->flow_count++;
}

/* Twice its fact, plus 1 if a gap comes before it; that gap, if any; and its length. */
static void pack_span(void *context, const struct gt_span *span)
{
    struct packer *packer = context;
    if (!is_in_detail(packer, span->start_ns, span->end_ns) && !is_kept_outside(packer, span))
        return;
    size_t id = row_holding(packer, span);
    struct row *row = &packer->rows.items[id];
    uint64_t gap_ns = gt_excess(span->start_ns, row->end_ns);
    uint64_t length_ns = gt_excess(span->end_ns, row->end_ns + gap_ns);
    gt_append_varint(&row->packed, 2 * gt_page_fact(&packer->facts, span) + (gap_ns > 0));
    if (gap_ns)
        gt_append_varint(&row->packed, gap_ns);
    gt_append_varint(&row->packed, length_ns);
    row->end_ns += gap_ns + length_ns;
    row->count++;
    packer->span_count += span->kind != GT_SPAN_STATE;
    if (span->launch_lane)
        add_flow(packer, row_of(packer, span->launch_lane, CUDA_CALLS, 0), id, span->launch_ns,
                 span->start_ns);
}

static void pack_message(void *context, const struct gt_flow *flow)
{
    size_t from = row_of(context, flow->from, MPI_CALLS, 0);
    size_t to = row_of(context, flow->to, MPI_CALLS, 0);
    add_flow(context, from, to, flow->sent_ns, flow->received_ns);
}

static void pack_rank(void *context, const struct gt_rank *rank)
{
    (void)rank;
    ((struct packer *)context)->long_count = 0;
}

static void put_row(struct gt_json *json, const struct gt_run *run, const struct row *row)
{
    static const char *const kinds[] = { "band", "phases", "calls", "calls", "stream" };
    const struct gt_span_lane *lane = &row->lane;
    const char *name = row->kind == MPI_CALLS ? "MPI" : row->kind == PHASES ? "phases" : "CUDA";
    if (lane->kind != GT_LANE_THREAD)
        name = row->kind == BAND ? "" : lane->name;
    else if (!lane->is_lead)
        name = gt_stringf("%s, %s", lane->name, name);
    gt_json_open(json, NULL, '{', true);
    gt_json_integer(json, "rank", (uint64_t)(lane->rank - run->ranks.items));
    gt_json_text(json, "kind", kinds[row->kind]);
    gt_json_text(json, "name", name);
    /* The lead thread, the streams, then the other threads. */
    const uint64_t order[] = { lane->kind == GT_LANE_GPU ? 1 : 2 * !lane->is_lead, lane->device,
                               lane->number, row->kind, row->depth };
    gt_json_open(json, "order", '[', true);
    for (size_t i = 0; i < GT_COUNT(order); i++)
        gt_json_integer(json, NULL, order[i]);
    gt_json_close(json, ']');
    gt_json_integer(json, "count", row->count);
    gt_json_packed(json, "packed", &row->packed);
    gt_json_close(json, '}');
}

static void put_survey(struct gt_json *json, const struct packer *packer)
{
    const struct gt_survey *survey = &packer->survey;
    gt_json_integer(json, "columns", survey->columns);
    gt_json_packed(json, "overview", &survey->overview);
    gt_json_open(json, "detail", '{', true);
    gt_json_integer(json, "from", survey->detail_from_ns);
    gt_json_integer(json, "to", survey->detail_to_ns);
    gt_json_integer(json, "events", packer->span_count);
    gt_json_integer(json, "run_events", survey->span_count);
    gt_json_close(json, '}');
}

void gt_json_page_timeline(struct gt_json *json, const struct gt_run *run)
{
    struct packer packer = { .run = run, .survey = gt_survey_run(run) };
    gt_page_facts_init(&packer.facts, run);
    gt_stream(run, run->from_ns, run->to_ns,
              (struct gt_stream_listener){ .on_rank = pack_rank,
                                           .on_span = pack_span,
                                           .on_flow = pack_message,
                                           .context = &packer });
    gt_json_open(json, "timeline", '{', false);
    put_survey(json, &packer);
    gt_json_page_facts(json, &packer.facts);
    gt_json_open(json, "lanes", '[', false);
    GT_EACH (row, &packer.rows) {
        put_row(json, run, row);
        gt_vec_release(&row->packed);
    }
    gt_json_close(json, ']');
    gt_json_boolean(json, "shows_messages", gt_shows_messages(run));
    gt_json_open(json, "flows", '{', true);
    gt_json_integer(json, "count", packer.flow_count);
    gt_json_packed(json, "packed", &packer.flows);
    gt_json_close(json, '}');
    gt_json_close(json, '}');

    gt_vec_release(&packer.survey.overview);
    gt_page_facts_release(&packer.facts);
    gt_vec_release(&packer.rows);
    gt_map_release(&packer.row_ids);
    gt_vec_release(&packer.flows);
}
