#include "rank_writer.h"

#include "common/base/files.h"
#include "common/format/timeline_file.h"
#include "common/format/totals_file.h"

#include <fcntl.h>
#include <unistd.h>

void rank_writer_begin(struct rank_writer *writer)
{
    memset(writer, 0, sizeof *writer);
    rank_writer_text(writer, "");
    gt_vec_resize(&writer->snapshot.names.modules, 1);
    rank_writer_path(writer, (struct gt_path){ .state = GT_HOST_COMPUTE });
    gt_fold_init(&writer->fold, &writer->snapshot.names, GT_MICROSECOND);
    gt_chunk_begin(&writer->chunk, writer->chunk_bytes);
}

uint32_t rank_writer_text(struct rank_writer *writer, const char *text)
{
    struct gt_names *names = &writer->snapshot.names;
    if (!text[0] && names->strings.count)
        return 0;
    gt_vec_resize(&names->strings, names->strings.count + 1);
    names->strings.items[names->strings.count - 1] = strdup(text);
    return (uint32_t)names->strings.count - 1;
}

uint32_t rank_writer_path(struct rank_writer *writer, struct gt_path path)
{
    gt_vec_add(&writer->snapshot.names.paths, path);
    return (uint32_t)writer->snapshot.names.paths.count - 1;
}

static void end_chunk(struct rank_writer *writer)
{
    struct gt_process *process = &writer->snapshot.process;
    size_t size =
        gt_chunk_seal(&writer->chunk, process->origin_real_ns, ++process->timeline_chunks);
    gt_vec_append(&writer->timeline, writer->chunk_bytes, size);
    gt_chunk_begin(&writer->chunk, writer->chunk_bytes);
}

void rank_writer_event(struct rank_writer *writer, const struct gt_event *event)
{
    if (gt_chunk_size(&writer->chunk) + GT_EVENT_MAX_SIZE > GT_CHUNK_SIZE)
        end_chunk(writer);
    gt_chunk_put(&writer->chunk, event);
    gt_fold_event(&writer->fold, event);
}

/* As a rank does at its exit: both slots, and no spare room. */
static bool write_totals(const struct gt_snapshot *snapshot, const char *path)
{
    struct gt_totals_writer file = { .size_limit = UINT64_MAX };
    gt_bytes prepared = { 0 };
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (fd < 0)
        return false;
    bool written = gt_totals_prepare(snapshot, &prepared) &&
                   gt_totals_write(&file, fd, &prepared) && gt_totals_write(&file, fd, &prepared);
    gt_totals_trim(&file, fd);
    gt_vec_release(&prepared);
    gt_vec_release(&file.on_disk[0]);
    gt_vec_release(&file.on_disk[1]);
    return close(fd) == 0 && written;
}

bool rank_writer_finish(struct rank_writer *writer, const char *stem)
{
    char totals[PATH_MAX];
    char timeline[PATH_MAX];
    gt_format(totals, sizeof totals, "%s" GT_TOTALS_SUFFIX, stem);
    gt_format(timeline, sizeof timeline, "%s" GT_TIMELINE_SUFFIX, stem);

    struct gt_sweep view = { 0 };
    end_chunk(writer);
    bool written = gt_fold_view(&writer->fold, true, &view) &&
                   gt_totals_copy(&writer->snapshot.totals, &view.totals) &&
                   write_totals(&writer->snapshot, totals) &&
                   gt_replace_file(timeline, writer->timeline.items, writer->timeline.count);
    gt_sweep_release(&view);
    gt_fold_release(&writer->fold);
    gt_snapshot_release(&writer->snapshot);
    gt_vec_release(&writer->timeline);
    return written;
}
