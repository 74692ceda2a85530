/* Trace Event JSON: a process for each rank, a thread for each lane, and flows between slices. */
#include "report/export/formats/formats.h"
#include "report/export/formats/labels.h"
#include "report/export/formats/pen.h"

struct writer {
    struct gt_pen pen;
    gt_labels labels;
    gt_labels lane_ids;
    uint32_t first_thread;
    uint64_t flow_count;
};

/* A label has no control codes, so these two are all that need escaping. */
static const char *escaped(const char *name)
{
    char text[2 * GT_LABEL_BYTES];
    char *at = text;
    for (name = gt_label(name); *name; *at++ = *name++)
        if (*name == '"' || *name == '\\')
            *at++ = '\\';
    return gt_substring(text, (size_t)(at - text));
}

GT_INLINE void put_microseconds(struct gt_pen *pen, const char *before, uint64_t ns)
{
    gt_pen_number(pen, before, ns / 1000);
    char *point = pen->at;
    gt_pen_digits(pen, 1000 + ns % 1000);
    *point = '.';
}

/* Process 0 is the kernel's idle task to Perfetto. */
static const char *process_id(const struct gt_rank *rank)
{
    return gt_stringf("\",\"pid\":%u", (unsigned)rank->data.process.rank + 1);
}

GT_INLINE void begin_event(struct gt_pen *pen, const char *phase, const char *ids)
{
    gt_pen_text(pen, ",{\"ph\":\"");
    gt_pen_text(pen, phase);
    gt_pen_text(pen, ids);
}

static void end_metadata(struct gt_pen *pen, const char *name, const char *argument)
{
    gt_pen_text(pen, gt_stringf(",\"name\":\"%s\",\"args\":{%s}}", name, argument));
    gt_pen_end_line(pen);
}

static void put_rank(void *context, const struct gt_rank *rank)
{
    struct gt_pen *pen = context;
    begin_event(pen, "M", process_id(rank));
    end_metadata(pen, "process_name", gt_stringf("\"name\":\"%s\"", escaped(gt_rank_label(rank))));
    begin_event(pen, "M", process_id(rank));
    end_metadata(pen, "process_sort_index",
                 gt_stringf("\"sort_index\":%u", (unsigned)rank->data.process.rank));
}

/* A thread's id must be unique in the file, and no process's. */
static void put_lane(void *context, const struct gt_span_lane *lane)
{
    struct writer *writer = context;
    struct gt_pen *pen = &writer->pen;
    const char *ids =
        gt_stringf("%s,\"tid\":%u", process_id(lane->rank), writer->first_thread + lane->id);
    gt_vec_add(&writer->lane_ids, ids);
    begin_event(pen, "M", ids);
    end_metadata(pen, "thread_name", gt_stringf("\"name\":\"%s\"", lane->name));
    begin_event(pen, "M", ids);
    end_metadata(pen, "thread_sort_index",
                 gt_stringf("\"sort_index\":%u", 2 * lane->kind - lane->is_lead));
}

/* Each end binds to the slice around its time. */
GT_INLINE void put_arrow(struct writer *writer, const char *name, const struct gt_flow *flow)
{
    struct gt_pen *pen = &writer->pen;
    writer->flow_count++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        begin_event(pen, is_end ? "f\",\"bp\":\"e" : "s",
                    writer->lane_ids.items[(is_end ? flow->to : flow->from)->id]);
        put_microseconds(pen, ",\"ts\":", is_end ? flow->received_ns : flow->sent_ns);
        gt_pen_number(pen, ",\"id\":", writer->flow_count);
        gt_pen_text(pen, name);
        gt_pen_end_line(pen);
    }
}

/* A nanosecond inside each call, where no slice that touches it can claim the arrow. */
static void put_message(void *context, const struct gt_flow *flow)
{
    struct gt_flow inside = *flow;
    inside.sent_ns++;
    inside.received_ns = gt_max(gt_excess(flow->received_ns, 1), inside.sent_ns);
    put_arrow(context, ",\"cat\":\"message\",\"name\":\"message\"}", &inside);
}

GT_INLINE void put_argument(struct gt_pen *pen, bool is_wanted, const char *key, uint64_t value)
{
    if (!is_wanted)
        return;
    if (pen->at[-1] == '"')
        gt_pen_text(pen, ",\"args\":{");
    else
        pen->at[-1] = ',';
    gt_pen_number(pen, key, value);
    *pen->at++ = '}';
}

static void put_arguments(struct gt_pen *pen, const struct gt_span *span)
{
    const struct gt_details *details = &span->details;
    if (span->kind == GT_SPAN_MPI) {
        put_argument(pen, span->peer >= 0, "\"peer\":", (uint64_t)span->peer);
        put_argument(pen, details->flags & (GT_SENDS | GT_RECEIVES) && details->tag >= 0,
                     "\"tag\":", (uint64_t)details->tag);
        put_argument(pen, details->flags & GT_COLLECTIVE && details->peer >= 0,
                     "\"root\":", (uint64_t)details->peer);
        put_argument(pen, span->bytes_sent, "\"bytes_sent\":", span->bytes_sent);
        put_argument(pen, span->bytes_received, "\"bytes_received\":", span->bytes_received);
    } else {
        put_argument(pen, span->bytes_sent, "\"bytes\":", span->bytes_sent);
        put_argument(pen, details->flags & GT_NUMBERED, "\"number\":", (uint32_t)details->tag);
    }
    put_argument(pen, details->count != 1, "\"calls\":", details->count);
}

static void put_span(void *context, const struct gt_span *span)
{
    struct writer *writer = context;
    struct gt_pen *pen = &writer->pen;
    begin_event(pen, "X", writer->lane_ids.items[span->lane->id]);
    put_microseconds(pen, ",\"ts\":", span->start_ns);
    put_microseconds(pen, ",\"dur\":", span->end_ns - span->start_ns);
    gt_pen_text(pen, ",\"cat\":\"");
    gt_pen_text(pen, gt_span_kinds[span->kind]);
    gt_pen_text(pen, "\",\"name\":\"");
    gt_pen_text(pen, gt_label_once(&writer->labels, span, escaped));
    gt_pen_text(pen, "\"");
    put_arguments(pen, span);
    gt_pen_text(pen, "}");
    gt_pen_end_line(pen);
    if (span->launch_lane)
        put_arrow(writer, ",\"cat\":\"launch\",\"name\":\"launch\"}",
                  &(struct gt_flow){ .from = span->launch_lane,
                                     .to = span->lane,
                                     .sent_ns = span->launch_ns + 1,
                                     .received_ns = gt_min(span->start_ns + 1, span->end_ns) });
}

bool gt_write_perfetto(const struct gt_output *output, void *context, struct gt_error *error)
{
    const struct gt_run *run = context;
    struct writer writer = { 0 };
    writer.first_thread = (uint32_t)run->ranks_expected + 1;
    gt_pen_start(&writer.pen, output->stream);
    /* The first event, so that each of the others can begin with a comma. */
    gt_pen_text(&writer.pen, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    gt_pen_number(&writer.pen, "{\"ph\":\"M\",\"pid\":", run->ranks.items->data.process.rank + 1);
    end_metadata(&writer.pen, "process_labels", "\"labels\":\"\"");
    uint64_t count = gt_stream(run, run->from_ns, run->to_ns,
                               (struct gt_stream_listener){ .on_rank = put_rank,
                                                            .on_lane = put_lane,
                                                            .on_span = put_span,
                                                            .on_flow = put_message,
                                                            .context = &writer });
    gt_pen_text(&writer.pen, "]}\n");
    gt_pen_flush(&writer.pen);
    gt_vec_release(&writer.labels);
    gt_vec_release(&writer.lane_ids);
    return gt_count_exported(count, error);
}
