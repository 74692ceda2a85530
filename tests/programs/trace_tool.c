/*
 * Turns a rank's files into lines of text and back, with the real encoder and fold, so that tests
 * can make up runs and alter recorded ones.
 *
 *     trace_tool dump STEM        trace_tool write STEM < lines
 *
 *     process RANK SIZE REAL_NS CLOCK_NS HOST
 *     path PARENT KIND STATE DETAIL NAME
 *     event KIND START END PATH SERIAL THREAD FLAGS COUNT GROUP PEER TAG SENT RECEIVED SIZE_CLASS
 */
#include "rank_writer.h"

#include "common/base/files.h"
#include "common/format/timeline_file.h"
#include "common/format/totals_file.h"

#include <stdio.h>

enum {
    EVENT_FIELDS = 14
};

static struct rank_writer writer;

static const char *with_suffix(const char *stem, const char *suffix)
{
    static char path[PATH_MAX];
    gt_format(path, sizeof path, "%s%s", stem, suffix);
    return path;
}

static void print_line(const char *word, const int64_t *numbers, size_t count, const char *text)
{
    printf("%s", word);
    for (size_t i = 0; i < count; i++)
        printf(" %lld", (long long)numbers[i]);
    printf(" %s\n", text);
}

#define PRINT_LINE(word, text, ...)                                                                \
    print_line(word, (const int64_t[]){ __VA_ARGS__ },                                             \
               GT_COUNT(((const int64_t[]){ __VA_ARGS__ })), text)

static int dump(const char *stem)
{
    static struct gt_snapshot snapshot;
    struct gt_error error;
    if (gt_totals_read(with_suffix(stem, GT_TOTALS_SUFFIX), &snapshot, &error) != GT_TOTALS_READ)
        return 1;
    const struct gt_process *process = &snapshot.process;
    char *const *strings = snapshot.names.strings.items;
    PRINT_LINE("process", strings[process->host_text], process->rank, process->world_size,
               process->origin_real_ns, process->origin_clock_ns);
    GT_EACH (path, &snapshot.names.paths)
        if (path->kind != GT_PATH_ROOT)
            PRINT_LINE("path", path->kind == GT_PATH_FRAME ? "" : strings[path->name], path->parent,
                       path->kind, path->state, path->detail);

    struct gt_timeline_reader reader;
    struct gt_event event;
    const struct gt_details *details = &event.details;
    gt_timeline_open(&reader, with_suffix(stem, GT_TIMELINE_SUFFIX), process->origin_real_ns);
    while (gt_timeline_next(&reader, &event))
        PRINT_LINE("event", "", event.kind, event.start, event.end, event.path, event.serial,
                   event.thread, details->flags, details->count, details->group, details->peer,
                   details->tag, details->sent, details->received, details->size_class);
    gt_timeline_close(&reader);
    return 0;
}

static void add_event(const int64_t *n)
{
    struct gt_event event = {
        .kind = n[0], .start = n[1], .end = n[2], .path = n[3], .serial = n[4], .thread = n[5]
    };
    event.details = (struct gt_details){ .flags = n[6],
                                         .count = n[7],
                                         .group = n[8],
                                         .peer = (int32_t)n[9],
                                         .tag = (int32_t)n[10],
                                         .sent = n[11],
                                         .received = n[12],
                                         .size_class = n[13] };
    rank_writer_event(&writer, &event);
}

static void read_line(char *line)
{
    int64_t n[EVENT_FIELDS] = { 0 };
    bool is_event = gt_starts_with(line, "event");
    char *rest = line + strcspn(line, " ");
    for (int i = 0; i < (is_event ? EVENT_FIELDS : 4); i++)
        n[i] = strtoll(rest, &rest, 10);
    rest += strspn(rest, " ");
    rest[strcspn(rest, "\n")] = '\0';
    if (is_event) {
        add_event(n);
    } else if (gt_starts_with(line, "path")) {
        rank_writer_path(
            &writer, (struct gt_path){ n[0], n[1], n[2], rank_writer_text(&writer, rest), n[3] });
    } else {
        writer.snapshot.process = (struct gt_process){ .rank = n[0],
                                                       .world_size = n[1],
                                                       .origin_real_ns = n[2],
                                                       .origin_clock_ns = n[3],
                                                       .host_text = rank_writer_text(&writer, rest),
                                                       .complete = true,
                                                       .reason = GT_RANK_INITIALISED };
        writer.snapshot.process.program_text = rank_writer_text(&writer, "made-up");
    }
}

static int write_rank(const char *stem)
{
    char line[1024];
    rank_writer_begin(&writer);
    while (fgets(line, sizeof line, stdin))
        read_line(line);
    return !rank_writer_finish(&writer, stem);
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    return gt_same(arguments[1], "dump") ? dump(arguments[2]) : write_rank(arguments[2]);
}
