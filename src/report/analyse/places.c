#include "report/analyse/places.h"

#include <inttypes.h>
#include <string.h>

uint32_t gt_phase_or_around(const struct gt_run *run, uint32_t phase)
{
    while (run->phases.items[phase].kind > GT_PHASE_FUNCTION)
        phase = run->phases.items[phase].parent;
    return phase;
}

uint32_t gt_phase_around(const struct gt_run *run, const struct gt_rank *rank, size_t path)
{
    return gt_phase_or_around(run, rank->paths.items[path].phase);
}

const char *gt_phase_name(const struct gt_run *run, uint32_t phase)
{
    const size_t longest = 40;
    const char *name = run->phases.items[phase].name;
    while (strlen(name) > longest && strstr(name, "::") && strcspn(name, "<") > strcspn(name, ":"))
        name = strstr(name, "::") + strlen("::");
    size_t length = strnlen(name, longest);
    /* Not in the middle of a character. */
    while (length && (name[length] & 0xc0) == 0x80)
        length--;
    return name[length] ? gt_stringf("%.*s..", (int)length, name) : name;
}

static bool has_line(const struct gt_place *place)
{
    return place->function && place->file[0] && place->line;
}

const char *gt_where(const struct gt_run *run, const struct gt_rank *rank, size_t path)
{
    const struct gt_place *place = &rank->paths.items[path].place;
    if (has_line(place))
        return gt_stringf("%s:%" PRIu64, gt_base_name(place->file), place->line);
    uint32_t phase = gt_phase_around(run, rank, path);
    if (phase)
        return run->phases.items[phase].name;
    return place->function ? place->function : gt_string("");
}

const char *gt_at(const struct gt_run *run, const struct gt_rank *rank, size_t path)
{
    const char *where = gt_where(run, rank, path);
    if (!where[0])
        return "";
    if (has_line(&rank->paths.items[path].place))
        return gt_stringf(" (%s)", where);
    uint32_t phase = gt_phase_around(run, rank, path);
    return gt_stringf(" (in %s)", phase ? gt_phase_name(run, phase) : where);
}
