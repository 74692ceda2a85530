/* NVTXT, NVIDIA's text form of NVTX events: a process for each rank and a thread for each row. */
#include "report/export/formats/formats.h"
#include "report/export/formats/labels.h"
#include "report/export/formats/pen.h"

/* Above any real process id, since the file is merged into a report of a real process. */
static const uint64_t first_process = 5000000;

struct row {
    char ids[24]; /* as every line has them; empty until the row has been named */
    uint64_t now_ns;
};

struct writer {
    struct gt_pen pen;
    gt_labels labels;
    GT_VEC(struct row) rows;
};

/* The format has no escapes. */
static const char *without_quotes(const char *name)
{
    char text[GT_LABEL_BYTES];
    gt_format(text, sizeof text, "%s", gt_label(name));
    for (char *quote = text; (quote = strchr(quote, '"')) != NULL;)
        *quote = '\'';
    return gt_string(text);
}

static void put_line(struct gt_pen *pen, const char *line)
{
    gt_pen_text(pen, line);
    gt_pen_end_line(pen);
}

static unsigned process_of(const struct gt_rank *rank)
{
    return (unsigned)(first_process + rank->data.process.rank);
}

static void put_rank(void *context, const struct gt_rank *rank)
{
    put_line(context, gt_stringf("NameProcess,%u,\"%s\"", process_of(rank),
                                 without_quotes(gt_rank_label(rank))));
}

/* The importer loses the name of a thread whose id or name another process uses too. */
static struct row *row_of(struct writer *writer, const struct gt_span *span)
{
    uint32_t number = gt_row_of(span);
    if (number >= writer->rows.count)
        gt_vec_resize(&writer->rows, (size_t)number + 1);
    struct row *row = &writer->rows.items[number];
    if (!row->ids[0]) {
        gt_format(row->ids, sizeof row->ids, ",%u,%u", process_of(span->lane->rank), number + 1);
        put_line(&writer->pen,
                 gt_stringf("NameOsThread%s,\"%s of rank %u\"", row->ids, gt_row_label(span),
                            (unsigned)span->lane->rank->data.process.rank));
    }
    return row;
}

static void put_details(struct gt_pen *pen, const struct gt_span *span)
{
    if (span->kind == GT_SPAN_MARK && (span->details.flags & GT_NUMBERED))
        gt_pen_number(pen, " ", (uint32_t)span->details.tag);
    if (span->peer >= 0)
        gt_pen_number(pen, ", peer ", (uint64_t)span->peer);
    if (span->bytes_sent) {
        gt_pen_number(pen, ", ", span->bytes_sent);
        gt_pen_text(pen, span->kind == GT_SPAN_MPI ? " B sent" : " B");
    }
    if (span->bytes_received) {
        gt_pen_number(pen, ", ", span->bytes_received);
        gt_pen_text(pen, " B received");
    }
    if (span->details.count > 1) {
        gt_pen_number(pen, ", ", span->details.count);
        gt_pen_text(pen, " calls");
    }
}

static void put_push(void *context, const struct gt_span *span)
{
    struct writer *writer = context;
    struct gt_pen *pen = &writer->pen;
    struct row *row = row_of(writer, span);
    row->now_ns = gt_max(row->now_ns, span->start_ns);
    gt_pen_number(pen, "RangePush,", row->now_ns++);
    gt_pen_text(pen, row->ids);
    gt_pen_number(pen, ",", gt_span_colour(span));
    gt_pen_text(pen, ",\"");
    gt_pen_text(pen, gt_label_once(&writer->labels, span, without_quotes));
    put_details(pen, span);
    put_line(pen, "\"");
}

/* Each push moves its row on by a nanosecond: the importer never ends a range of no length. */
static void put_span(void *context, const struct gt_span *span)
{
    struct writer *writer = context;
    if (!gt_is_phase_span(span))
        put_push(writer, span);
    struct row *row = row_of(writer, span);
    row->now_ns = gt_max(row->now_ns, span->end_ns);
    gt_pen_number(&writer->pen, "RangePop,", row->now_ns);
    put_line(&writer->pen, row->ids);
}

uint64_t gt_print_nvtxt(FILE *stream, const struct gt_run *run)
{
    struct writer writer = { 0 };
    gt_pen_start(&writer.pen, stream);
    put_line(&writer.pen, "# Times are nanoseconds since the run began.\n"
                          "TimeBase = Relative\n"
                          "@NameProcess, ProcessId, Name\n"
                          "@NameOsThread, ProcessId, ThreadId, Name\n"
                          "@RangePush, Time, ProcessId, ThreadId, Color, Message\n"
                          "@RangePop, Time, ProcessId, ThreadId\n"
                          "SetFileDisplayName,\"gputrace\"");
    uint64_t count = gt_stream(
        run, run->from_ns, run->to_ns,
        (struct gt_stream_listener){
            .on_rank = put_rank, .on_begin = put_push, .on_span = put_span, .context = &writer });
    gt_pen_flush(&writer.pen);
    gt_vec_release(&writer.labels);
    gt_vec_release(&writer.rows);
    return count;
}

bool gt_write_nvtxt(const struct gt_output *output, void *context, struct gt_error *error)
{
    return gt_count_exported(gt_print_nvtxt(output->stream, context), error);
}
