#include "report/export/csv.h"

#include "report/analyse/messages.h"
#include "report/export/formats/labels.h"
#include "report/export/json.h"

#include <inttypes.h>
#include <string.h>

#define NONE UINT64_MAX

struct line {
    const char *table;
    uint64_t rank;
    const char *name;
    uint64_t peer;
    uint64_t calls;
    uint64_t time_ns;
    uint64_t wait_ns;
    uint64_t bytes_sent;
    uint64_t bytes_received;
    uint64_t elapsed_ns;
    const struct gt_times *times;
    const char *where;
    const char *text;
};

static struct line new_line(const char *table, uint64_t rank, const char *name)
{
    return (
        struct line){ table, rank, name, NONE, NONE, NONE, NONE, NONE, NONE, NONE, NULL, "", "" };
}

static void put_text(FILE *stream, const char *text)
{
    fputc(',', stream);
    if (!*text)
        return;
    text = gt_label(text);
    fputc('"', stream);
    /* A spreadsheet takes these for a formula even in quotes, but not after an apostrophe. */
    if (strspn(text + strspn(text, " "), "=+-@"))
        fputc('\'', stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputc('"', stream);
}

static void put_count(FILE *stream, uint64_t count)
{
    fprintf(stream, count == NONE ? "," : ",%" PRIu64, count);
}

static void put_seconds(FILE *stream, uint64_t ns)
{
    fprintf(stream, ns == NONE ? "," : ",%" PRIu64 ".%09" PRIu64, ns / GT_SECOND, ns % GT_SECOND);
}

static void put_line(FILE *stream, const struct line *line)
{
    fputs(line->table, stream);
    put_count(stream, line->rank);
    put_text(stream, line->name);
    put_count(stream, line->peer);
    put_count(stream, line->calls);
    put_seconds(stream, line->times ? gt_times_total(line->times) : line->time_ns);
    put_seconds(stream, line->times ? line->times->wait_ns : line->wait_ns);
    put_count(stream, line->bytes_sent);
    put_count(stream, line->bytes_received);
    put_seconds(stream, line->elapsed_ns);
    for (int state = 0; state < GT_STATE_COUNT; state++)
        put_seconds(stream, line->times ? line->times->state_ns[state] : NONE);
    put_text(stream, line->where);
    put_text(stream, line->text);
    fputc('\n', stream);
}

static const char *path_of(const struct gt_run *run, uint32_t phase)
{
    const struct gt_phase *phases = run->phases.items;
    const char *path = phases[phase].name;
    while ((phase = phases[phase].parent) != 0)
        path = gt_stringf("%s/%s", phases[phase].name, path);
    return path;
}

static void put_phases(FILE *stream, const struct gt_run *run, const struct gt_rank *rank)
{
    GT_EACH (figures, &rank->phases) {
        const struct gt_phase *phase = &run->phases.items[figures->phase];
        bool is_mark = phase->kind == GT_PHASE_MARK;
        if (!phase->is_selected || (!is_mark && phase->kind != GT_PHASE_FUNCTION))
            continue;
        struct line line = new_line(is_mark ? "phases" : "functions", rank->data.process.rank,
                                    path_of(run, figures->phase));
        line.times = &figures->times;
        line.calls = is_mark ? figures->calls : NONE;
        line.elapsed_ns = is_mark ? figures->elapsed_ns : NONE;
        put_line(stream, &line);
    }
}

static void put_table(FILE *stream, const struct gt_rank *rank, enum gt_table table)
{
    GT_EACH (row, &rank->tables[table]) {
        struct line line = new_line(gt_table_keys[table], rank->data.process.rank, row->name);
        line.calls = row->calls;
        line.time_ns = row->time_ns;
        if (table != GT_TABLE_CUDA && table != GT_TABLE_KERNELS)
            line.bytes_sent = row->bytes_sent;
        if (table == GT_TABLE_MPI) {
            line.wait_ns = row->wait_ns;
            line.bytes_received = row->bytes_received;
        }
        put_line(stream, &line);
    }
}

static void put_messages(FILE *stream, const struct gt_run *run)
{
    gt_pairs pairs = gt_sum_pairs(run);
    GT_EACH (pair, &pairs) {
        struct line line = new_line("messages", pair->from, "");
        line.peer = pair->to;
        line.calls = pair->count;
        line.bytes_sent = pair->bytes;
        put_line(stream, &line);
    }
    gt_vec_release(&pairs);
}

static void put_words(FILE *stream, const struct gt_run *run)
{
    GT_EACH (finding, &run->findings) {
        struct line line = new_line("findings", NONE, finding->id);
        line.time_ns = finding->cost_ns;
        line.where = finding->where;
        line.text = gt_stringf("%s %s", finding->text, finding->advice);
        put_line(stream, &line);
    }
    GT_EACH (note, &run->notes) {
        struct line line = new_line("notes", NONE, "");
        line.text = note->text;
        put_line(stream, &line);
    }
}

void gt_print_csv(FILE *stream, const struct gt_run *run)
{
    fputs("table,rank,name,peer,calls,time_s,wait_s,bytes_sent,bytes_received,elapsed_s", stream);
    for (int state = 0; state < GT_STATE_COUNT; state++)
        fprintf(stream, ",%s_s", gt_states[state].key);
    fputs(",where,text\n", stream);
    GT_EACH (rank, &run->ranks) {
        const struct gt_process *process = &rank->data.process;
        struct line line =
            new_line("ranks", process->rank, gt_text_of(rank, process->program_text));
        line.times = &rank->times;
        line.where = gt_text_of(rank, process->host_text);
        put_line(stream, &line);
    }
    GT_EACH (rank, &run->ranks)
        put_phases(stream, run, rank);
    for (int table = 0; table < GT_TABLE_COUNT; table++)
        GT_EACH (rank, &run->ranks)
            put_table(stream, rank, table);
    put_messages(stream, run);
    put_words(stream, run);
}
