#include "report/export/html/facts.h"

#include "common/base/hash.h"
#include "common/format/kernel_shape.h"
#include "common/format/varint.h"
#include "report/export/html/document.h"

#include <inttypes.h>

enum {
    MOST_FINDINGS = 31
};

/*
 * In the order in which factOf in events.js reads them. A rank or a tag is 1 more, or 0 for none.
 */
enum field {
    STATE, /* GT_STATE_COUNT for a phase */
    NAME,  /* these three are texts */
    WHERE,
    SHAPE,
    PHASE,
    FINDINGS,
    TO,
    FROM,
    TAG,
    SENT,
    RECEIVED,
    COUNT,
    FIELD_COUNT,
};

static void add_bit(struct gt_map *map, uint64_t key, uint64_t bit)
{
    gt_map_set(map, key, gt_map_get(map, key) | bit);
}

/* Host time has no spans of its own, so a phase stands for it: a mark, in a run that has marks. */
static void blame_phase(struct gt_page_facts *facts, uint32_t phase, uint64_t bit)
{
    const struct gt_phase *phases = facts->run->phases.items;
    uint32_t mark = phase;
    while (mark && phases[mark].kind != GT_PHASE_MARK)
        mark = phases[mark].parent;
    add_bit(&facts->blamed_phases, phase, bit);
    add_bit(&facts->blamed_phases, mark, bit);
}

static void note_blame(struct gt_page_facts *facts, const struct gt_finding *finding, uint64_t bit)
{
    if (!finding->blamed.count)
        blame_phase(facts, finding->phase, bit);
    GT_EACH (blame, &finding->blamed) {
        const struct gt_rank *rank = &facts->run->ranks.items[blame->rank];
        const struct gt_path *path = gt_path_of(rank, blame->path);
        if (gt_is_call(path) || gt_is_gpu_work(path))
            add_bit(&facts->blamed_paths, (uint64_t)blame->rank << 32 | blame->path, bit);
        else
            blame_phase(facts, rank->paths.items[blame->path].phase, bit);
    }
}

void gt_page_facts_init(struct gt_page_facts *facts, const struct gt_run *run)
{
    *facts = (struct gt_page_facts){ .run = run };
    for (size_t i = 0; i < gt_min(run->findings.count, MOST_FINDINGS); i++)
        note_blame(facts, &run->findings.items[i], UINT64_C(1) << i);
}

/* A function's span has the path of something that it called, and so may a deeper phase. */
static uint32_t phase_of(const struct gt_run *run, const struct gt_span *span)
{
    uint32_t phase = span->lane->rank->paths.items[span->path].phase;
    while (span->kind == GT_SPAN_FUNCTION && phase &&
           !gt_same(run->phases.items[phase].name, span->name))
        phase = run->phases.items[phase].parent;
    return phase;
}

uint32_t gt_findings_of(const struct gt_page_facts *facts, const struct gt_span *span)
{
    uint64_t rank = (uint64_t)(span->lane->rank - facts->run->ranks.items);
    if (span->kind == GT_SPAN_STATE)
        return 0;
    return (uint32_t)(gt_is_phase_span(span)
                          ? gt_map_get(&facts->blamed_phases, phase_of(facts->run, span))
                          : gt_map_get(&facts->blamed_paths, rank << 32 | span->path));
}

static uint64_t text_id(struct gt_page_facts *facts, const char *text)
{
    uint64_t key = (uintptr_t)gt_string(text);
    if (!gt_map_get(&facts->text_ids, key)) {
        gt_vec_add(&facts->texts, gt_string(text));
        gt_map_set(&facts->text_ids, key, facts->texts.count);
    }
    return gt_map_get(&facts->text_ids, key) - 1;
}

static const char *place_text(const struct gt_place *place)
{
    if (!place->function || !*place->file)
        return "";
    return gt_stringf("%s:%" PRIu64, gt_base_name(place->file), place->line);
}

static const char *sides_text(const uint32_t sides[3])
{
    const char *text = gt_stringf("%" PRIu32, sides[0]);
    for (int i = 1; i < (sides[2] > 1 ? 3 : sides[1] > 1 ? 2 : 1); i++)
        text = gt_stringf("%s x %" PRIu32, text, sides[i]);
    return text;
}

static uint64_t hash_of_shape(const struct gt_kernel_shape *shape)
{
    uint64_t hash = gt_hash_pair(shape->shared_bytes, shape->registers);
    hash = gt_hash_bytes(shape->block, sizeof shape->block, hash);
    return gt_hash_bytes(shape->grid, sizeof shape->grid, hash);
}

static const char *shape_text(struct gt_kernel_shape shape)
{
    if (!gt_volume(shape.grid))
        return "";
    return gt_stringf("grid %s, block %s, %s, %s shared", sides_text(shape.grid),
                      sides_text(shape.block), gt_counted(shape.registers, "register"),
                      gt_size(shape.shared_bytes));
}

static void set_partner(uint64_t *fields, const struct gt_span *span)
{
    const struct gt_details *details = &span->details;
    bool sends = details->flags & GT_SENDS;
    bool receives = details->flags & GT_RECEIVES;
    if (details->flags & GT_COLLECTIVE)
        return;
    if ((sends || receives) && details->tag >= 0)
        fields[TAG] = (uint64_t)details->tag + 1;
    if ((sends || receives) && details->peer >= 0)
        fields[sends ? TO : FROM] = (uint64_t)details->peer + 1;
    /* Of several messages, the arrows tell. */
    if (span->message_count == 1 && span->messages->details.peer >= 0) {
        const struct gt_details *message = &span->messages->details;
        if (message->flags & (GT_SENDS | GT_RECEIVES))
            fields[message->flags & GT_SENDS ? TO : FROM] = (uint64_t)message->peer + 1;
    }
}

static void set_numbers(uint64_t *fields, const struct gt_page_facts *facts,
                        const struct gt_span *span)
{
    fields[STATE] = gt_is_phase_span(span) ? GT_STATE_COUNT : span->state;
    if (span->kind == GT_SPAN_STATE)
        return;
    fields[PHASE] = phase_of(facts->run, span);
    fields[FINDINGS] = gt_findings_of(facts, span);
    fields[SENT] = span->bytes_sent;
    fields[RECEIVED] = span->bytes_received;
    fields[COUNT] = span->details.count;
    if (span->kind == GT_SPAN_MPI)
        set_partner(fields, span);
    else if (span->kind == GT_SPAN_MARK && (span->details.flags & GT_NUMBERED))
        fields[TAG] = (uint64_t)(uint32_t)span->details.tag + 1;
}

uint64_t gt_page_fact(struct gt_page_facts *facts, const struct gt_span *span)
{
    struct gt_place place = { 0 };
    struct gt_kernel_shape shape = { 0 };
    if (span->kind >= GT_SPAN_MPI)
        place = span->lane->rank->paths.items[span->path].place;
    if (span->kind == GT_SPAN_KERNEL)
        shape = gt_shape_of(&span->details);
    /* Texts are slow to make, so until a fact proves new, what they are made of stands in. */
    uint64_t fields[FIELD_COUNT] = {
        [NAME] = span->name_id,
        [WHERE] = gt_hash_pair((uintptr_t)place.file, place.line),
        [SHAPE] = gt_volume(shape.grid) ? hash_of_shape(&shape) : 0,
    };
    set_numbers(fields, facts, span);
    uint64_t key = gt_hash_bytes(fields, sizeof fields, 0);
    if (!gt_map_get(&facts->ids, key)) {
        fields[NAME] = text_id(facts, span->name);
        fields[WHERE] = text_id(facts, place_text(&place));
        fields[SHAPE] = text_id(facts, shape_text(shape));
        for (int field = 0; field < FIELD_COUNT; field++)
            gt_append_varint(&facts->packed, fields[field]);
        gt_map_set(&facts->ids, key, facts->ids.count + 1);
    }
    return gt_map_get(&facts->ids, key) - 1;
}

void gt_json_page_facts(struct gt_json *json, const struct gt_page_facts *facts)
{
    gt_json_open(json, "texts", '[', true);
    GT_EACH (text, &facts->texts)
        gt_json_text(json, NULL, *text);
    gt_json_close(json, ']');
    gt_json_open(json, "facts", '{', true);
    gt_json_integer(json, "count", facts->ids.count);
    gt_json_packed(json, "packed", &facts->packed);
    gt_json_close(json, '}');
}

void gt_page_facts_release(struct gt_page_facts *facts)
{
    gt_map_release(&facts->ids);
    gt_vec_release(&facts->packed);
    gt_map_release(&facts->text_ids);
    gt_vec_release(&facts->texts);
    gt_map_release(&facts->blamed_paths);
    gt_map_release(&facts->blamed_phases);
}
