#include "report/export/formats/nsight/spool.h"

#include "common/format/kernel_shape.h"
#include "report/export/formats/labels.h"

#include <string.h>

typedef GT_VEC(uint64_t) id_table;

struct spooler {
    FILE *file;
    uint64_t from_ns;
    id_table strings; /* by name */
    id_table rows;    /* by row */
    uint64_t string_count;
    uint64_t row_count;
};

static void define(struct spooler *spooler, enum gt_spool_kind kind, const char *text)
{
    struct gt_spooled entry = { .kind = kind, .name = strlen(text) };
    fwrite(&entry, sizeof entry, 1, spooler->file);
    fputs(text, spooler->file);
}

static uint64_t *entry_in(id_table *table, uint32_t index)
{
    if (index >= table->count)
        gt_vec_resize(table, (size_t)index + 1);
    return &table->items[index];
}

static void put_rank(void *context, const struct gt_rank *rank)
{
    define(context, GT_SPOOL_RANK, gt_rank_label(rank));
}

static struct gt_spooled details_of(const struct gt_span *span)
{
    const struct gt_details *details = &span->details;
    struct gt_kernel_shape shape = gt_shape_of(details);
    if (span->kind == GT_SPAN_KERNEL && shape.grid[0])
        return (struct gt_spooled){ .kind = GT_SPOOL_KERNEL,
                                    .values = {
                                        (uint64_t)shape.grid[0] * shape.grid[1] * shape.grid[2],
                                        (uint64_t)shape.block[0] * shape.block[1] * shape.block[2],
                                        shape.registers } };
    if (span->kind == GT_SPAN_MARK && (details->flags & GT_NUMBERED))
        return (struct gt_spooled){ .kind = GT_SPOOL_NUMBERED,
                                    .values = { (uint32_t)details->tag } };
    if (details->count > 1)
        return (struct gt_spooled){ .kind = GT_SPOOL_POLLS, .values = { details->count } };
    bool has_bytes = span->bytes_sent || span->bytes_received;
    enum gt_spool_kind kind = span->kind == GT_SPAN_MPI ? GT_SPOOL_COLLECTIVE : GT_SPOOL_BYTES;
    return (struct gt_spooled){ .kind = span->peer >= 0 ? GT_SPOOL_MESSAGE
                                        : has_bytes     ? kind
                                                        : GT_SPOOL_PLAIN,
                                .values = { span->bytes_sent, span->bytes_received,
                                            (uint64_t)span->peer } };
}

static void put_span(void *context, const struct gt_span *span)
{
    struct spooler *spooler = context;
    uint64_t *name = entry_in(&spooler->strings, span->name_id);
    uint64_t *row = entry_in(&spooler->rows, gt_row_of(span));
    if (!*name) {
        define(spooler, GT_SPOOL_STRING, gt_label(span->name));
        *name = ++spooler->string_count;
    }
    if (!*row) {
        define(spooler, GT_SPOOL_ROW, gt_row_label(span));
        *row = ++spooler->row_count;
    }
    struct gt_spooled range = details_of(span);
    /* Of phases that start together, the viewer would put the innermost on top. */
    bool is_phase = gt_is_phase_span(span);
    range.start_ns = span->start_ns - spooler->from_ns + (is_phase ? span->depth : 0);
    range.end_ns = gt_max(span->end_ns - spooler->from_ns, range.start_ns + 1);
    range.row = *row;
    range.name = *name;
    range.colour = gt_span_colour(span);
    fwrite(&range, sizeof range, 1, spooler->file);
}

uint64_t gt_spool(FILE *file, const struct gt_run *run, uint64_t from_ns, uint64_t to_ns)
{
    struct spooler spooler = { .file = file, .from_ns = from_ns };
    uint64_t count = gt_stream(run, from_ns, to_ns,
                               (struct gt_stream_listener){
                                   .on_rank = put_rank, .on_span = put_span, .context = &spooler });
    gt_vec_release(&spooler.strings);
    gt_vec_release(&spooler.rows);
    return count;
}
