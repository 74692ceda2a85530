#include "common/format/snapshot.h"

#include "common/format/varint.h"

#include <string.h>

typedef GT_VEC(uint8_t) any_rows;

enum {
    STRINGS_SECTION = 1,
    MAX_FIELDS = 64,
};

struct section {
    uint64_t type;
    size_t offset;
    size_t row_size;
    bool is_single_row;
};

#define MEMBER(member) (((struct gt_snapshot *)0)->member)
#define TABLE(member) offsetof(struct gt_snapshot, member), sizeof MEMBER(member).items[0], false
#define SINGLE(member) offsetof(struct gt_snapshot, member), sizeof MEMBER(member), true

/* What changes least comes first, so that its blocks need not be written again. */
static const struct section sections[] = {
    { 2, TABLE(names.modules) },    { 3, TABLE(names.paths) },      { 4, TABLE(devices) },
    { 12, TABLE(visible_devices) }, { 13, TABLE(device_code) },     { 14, SINGLE(cuda) },
    { 22, TABLE(outputs) },         { 24, TABLE(communicators) },   { 15, TABLE(totals.work) },
    { 16, TABLE(totals.remarks) },  { 25, TABLE(windows) },         { 5, TABLE(totals.paths) },
    { 6, TABLE(totals.waits) },     { 7, TABLE(totals.messages) },  { 8, TABLE(totals.slices) },
    { 20, SINGLE(usage) },          { 21, TABLE(sleeps) },          { 23, TABLE(awaited) },
    { 9, TABLE(threads) },          { 10, SINGLE(totals.overall) }, { 11, SINGLE(process) },
};

static any_rows rows_of(const struct gt_snapshot *snapshot, const struct section *section)
{
    any_rows rows = { (uint8_t *)snapshot + section->offset, 1, 1 };
    if (!section->is_single_row)
        memcpy(&rows, rows.items, sizeof rows);
    return rows;
}

/* A row is a bit for each field that is not zero, then those fields. */
static bool put_row(gt_bytes *bytes, const uint8_t *row, size_t row_size)
{
    uint64_t fields[MAX_FIELDS];
    size_t count = row_size / sizeof fields[0];
    if (!gt_vec_reserve(bytes, bytes->count + (count + 1) * GT_VARINT_MAX))
        return false;
    memcpy(fields, row, row_size);

    uint64_t present = 0;
    for (size_t i = 0; i < count; i++)
        present |= (uint64_t)(fields[i] != 0) << i;
    uint8_t *at = gt_put_varint(bytes->items + bytes->count, present);
    for (size_t i = 0; i < count; i++)
        if (fields[i])
            at = gt_put_varint(at, fields[i]);
    bytes->count = (size_t)(at - bytes->items);
    return true;
}

static bool put_strings(gt_bytes *bytes, const struct gt_names *names)
{
    bool ok =
        gt_append_varint(bytes, STRINGS_SECTION) && gt_append_varint(bytes, names->strings.count);
    GT_EACH (text, &names->strings)
        ok = ok && gt_append_string(bytes, *text);
    return ok;
}

bool gt_snapshot_encode(const struct gt_snapshot *snapshot, gt_bytes *bytes)
{
    bool ok = put_strings(bytes, &snapshot->names);
    for (const struct section *section = sections; section < sections + GT_COUNT(sections);
         section++) {
        any_rows rows = rows_of(snapshot, section);
        ok = ok && gt_append_varint(bytes, section->type) && gt_append_varint(bytes, rows.count);
        for (size_t i = 0; ok && i < rows.count; i++)
            ok = put_row(bytes, rows.items + i * section->row_size, section->row_size);
    }
    return ok;
}

/* Fields that this build does not know are skipped, and those that the file lacks are 0. */
static void get_row(struct gt_cursor *cursor, uint8_t *row, size_t row_size)
{
    for (uint64_t present = gt_get_varint(cursor); present; present &= present - 1) {
        size_t offset = (size_t)__builtin_ctzll(present) * sizeof(uint64_t);
        uint64_t value = gt_get_varint(cursor);
        if (offset < row_size)
            memcpy(row + offset, &value, sizeof value);
    }
}

static bool get_strings(struct gt_cursor *cursor, uint64_t count, struct gt_names *names)
{
    if (names->strings.count || !gt_vec_resize(&names->strings, count))
        return false;
    GT_EACH (text, &names->strings) {
        *text = gt_get_string(cursor);
        if (!*text)
            return false;
    }
    return true;
}

static const struct section *find_section(uint64_t type)
{
    for (size_t i = 0; i < GT_COUNT(sections); i++)
        if (sections[i].type == type)
            return &sections[i];
    return NULL;
}

static bool get_section(struct gt_cursor *cursor, struct gt_snapshot *snapshot)
{
    uint64_t type = gt_get_varint(cursor);
    uint64_t count = gt_get_varint(cursor);
    if (count > GT_MAX_ROWS || count > (uint64_t)(cursor->end - cursor->at))
        return false;
    if (type == STRINGS_SECTION)
        return get_strings(cursor, count, &snapshot->names);

    const struct section *section = find_section(type);
    if (!section) {
        while (count--)
            get_row(cursor, NULL, 0);
        return true;
    }
    if (section->is_single_row
            ? count != 1
            : !gt_vec_resize_items((char *)snapshot + section->offset, count, section->row_size))
        return false;
    any_rows rows = rows_of(snapshot, section);
    for (size_t i = 0; i < count; i++)
        get_row(cursor, rows.items + i * section->row_size, section->row_size);
    return true;
}

static bool names_are_sound(const struct gt_names *names)
{
    size_t texts = names->strings.count;
    bool sound = texts > 0 && names->paths.count > 0 && names->paths.items[0].kind == GT_PATH_ROOT;
    GT_EACH (module, &names->modules)
        sound &= module->file_text < texts && module->build_id_text < texts;
    GT_EACH (path, &names->paths) {
        size_t id = (size_t)(path - names->paths.items);
        sound &= path->parent < gt_max(id, 1) && path->state < GT_STATE_COUNT &&
                 path->name < (path->kind == GT_PATH_FRAME ? names->modules.count : texts);
    }
    return sound;
}

static bool process_is_sound(const struct gt_process *process, size_t texts)
{
    const uint64_t used[] = { process->program_text,    process->host_text,
                              process->boot_id_text,    process->run_text,
                              process->cores_text,      process->gpu_problem_text,
                              process->mpi_problem_text };
    bool sound = process->rank < GT_MAX_RANKS && process->world_size <= GT_MAX_RANKS;
    for (size_t i = 0; i < GT_COUNT(used); i++)
        sound &= used[i] < texts;
    return sound;
}

static bool gpu_rows_are_sound(const struct gt_snapshot *snapshot)
{
    size_t paths = snapshot->names.paths.count;
    size_t texts = snapshot->names.strings.count;
    const struct gt_cuda *cuda = &snapshot->cuda;
    bool sound = cuda->cupti_text < texts && cuda->no_gpu_text < texts &&
                 cuda->migration_problem_text < texts;
    GT_EACH (work, &snapshot->totals.work)
        sound &= work->path < paths;
    GT_EACH (remark, &snapshot->totals.remarks)
        sound &= remark->path < paths;
    GT_EACH (device, &snapshot->devices)
        sound &= device->uuid_text < texts && device->name_text < texts;
    GT_EACH (device, &snapshot->visible_devices)
        sound &= device->uuid_text < texts && device->name_text < texts;
    GT_EACH (code, &snapshot->device_code)
        sound &= code->file_text < texts && code->architectures_text < texts;
    return sound;
}

static bool references_are_sound(const struct gt_snapshot *snapshot)
{
    size_t paths = snapshot->names.paths.count;
    bool sound = snapshot->totals.paths.count <= paths && snapshot->totals.overall.slice_ns > 0;
    GT_EACH (wait, &snapshot->totals.waits)
        sound &= wait->path < paths;
    GT_EACH (message, &snapshot->totals.messages)
        sound &= message->peer < GT_MAX_RANKS && message->size_class <= 65;
    GT_EACH (slice, &snapshot->totals.slices)
        sound &= slice->mark < paths;
    GT_EACH (thread, &snapshot->threads)
        sound &= thread->open_call < paths;
    GT_EACH (sleep, &snapshot->sleeps)
        sound &= sleep->path < paths && sleep->cause < GT_SLEEP_COUNT;
    GT_EACH (output, &snapshot->outputs)
        sound &= output->file_text < snapshot->names.strings.count;
    return sound;
}

bool gt_snapshot_decode(const uint8_t *bytes, size_t size, struct gt_snapshot *snapshot)
{
    struct gt_cursor cursor = { bytes, bytes + size, false };
    while (cursor.at < cursor.end)
        if (!get_section(&cursor, snapshot) || cursor.overrun)
            return false;
    return names_are_sound(&snapshot->names) && references_are_sound(snapshot) &&
           gpu_rows_are_sound(snapshot) &&
           process_is_sound(&snapshot->process, snapshot->names.strings.count) &&
           gt_vec_resize(&snapshot->totals.paths, snapshot->names.paths.count);
}

void gt_snapshot_release(struct gt_snapshot *snapshot)
{
    GT_EACH (text, &snapshot->names.strings)
        free(*text);
    gt_vec_release(&snapshot->names.strings);
    for (size_t i = 0; i < GT_COUNT(sections); i++)
        if (!sections[i].is_single_row)
            gt_vec_release((char *)snapshot + sections[i].offset);
    *snapshot = (struct gt_snapshot){ 0 };
}

bool gt_totals_copy(struct gt_totals *to, const struct gt_totals *from)
{
    to->overall = from->overall;
    return gt_vec_copy(&to->paths, &from->paths) && gt_vec_copy(&to->waits, &from->waits) &&
           gt_vec_copy(&to->messages, &from->messages) && gt_vec_copy(&to->slices, &from->slices) &&
           gt_vec_copy(&to->work, &from->work) && gt_vec_copy(&to->remarks, &from->remarks);
}

void gt_totals_release(struct gt_totals *totals)
{
    gt_vec_release(&totals->paths);
    gt_vec_release(&totals->waits);
    gt_vec_release(&totals->messages);
    gt_vec_release(&totals->slices);
    gt_vec_release(&totals->work);
    gt_vec_release(&totals->remarks);
}
