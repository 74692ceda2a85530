/* The process that nsys profiles. It drops any event that starts outside this process's life. */
#include "common/base/clock.h"
#include "report/export/formats/labels.h"
#include "report/export/formats/nsight/nvtx_client.h"
#include "report/export/formats/nsight/spool.h"

#define FIELD(member, kind, role)                                                                  \
    (struct gt_nvtx_field)                                                                         \
    {                                                                                              \
        .flags = (role), .type = (kind), .name = #member,                                          \
        .offset = offsetof(struct gt_spooled, member)                                              \
    }

struct player {
    uint64_t origin_ns;
    uint64_t last_ns;
    uint64_t schemas[GT_SPOOL_RANGE_KINDS];
    GT_VEC(uint64_t) strings;
    GT_VEC(uint64_t) scopes;
};

static uint64_t register_schema(enum gt_spool_kind kind)
{
    static const char *const value_names[GT_SPOOL_RANGE_KINDS][3] = {
        [GT_SPOOL_NUMBERED] = { "number" },
        [GT_SPOOL_BYTES] = { "bytes" },
        [GT_SPOOL_COLLECTIVE] = { "bytes sent", "bytes received" },
        [GT_SPOOL_MESSAGE] = { "bytes sent", "bytes received", "peer" },
        [GT_SPOOL_KERNEL] = { "blocks", "threads per block", "registers" },
        [GT_SPOOL_POLLS] = { "calls" },
    };
    struct gt_nvtx_field fields[8] = {
        FIELD(start_ns, GT_NVTX_INT64, GT_NVTX_BEGIN_TIME | GT_NVTX_HIDDEN),
        FIELD(end_ns, GT_NVTX_INT64, GT_NVTX_END_TIME | GT_NVTX_HIDDEN),
        FIELD(scope, GT_NVTX_SCOPE, GT_NVTX_HIDDEN),
        FIELD(name, GT_NVTX_REGISTERED_STRING, GT_NVTX_MESSAGE | GT_NVTX_HIDDEN),
    };
    size_t count = 4;
    fields[0].semantics = fields[1].semantics = gt_nvtx_raw_clock;
    for (size_t i = 0; i < 3 && value_names[kind][i]; i++)
        fields[count++] = (struct gt_nvtx_field){
            .type = GT_NVTX_UINT64,
            .name = value_names[kind][i],
            .offset = offsetof(struct gt_spooled, values) + i * sizeof(uint64_t),
        };
    fields[count++] = FIELD(colour, GT_NVTX_COLOUR, GT_NVTX_HIDDEN);
    return gt_nvtx_schema("range", fields, count, sizeof(struct gt_spooled));
}

static bool play(struct player *player, struct gt_spooled *entry, FILE *file)
{
    if (entry->scope >= player->scopes.count)
        return false;
    entry->scope = player->scopes.items[entry->scope];
    if (entry->kind >= GT_SPOOL_RANGE_KINDS) {
        char text[GT_LABEL_BYTES] = "";
        if (entry->name >= sizeof text || fread(text, 1, entry->name, file) != entry->name)
            return false;
        return entry->kind == GT_SPOOL_SCOPE
                   ? gt_vec_add(&player->scopes, gt_nvtx_scope(entry->scope, text))
                   : gt_vec_add(&player->strings, gt_nvtx_string(text));
    }
    if (entry->name >= player->strings.count)
        return false;
    entry->name = player->strings.items[entry->name];
    entry->start_ns += player->origin_ns;
    entry->end_ns += player->origin_ns;
    player->last_ns = gt_max(player->last_ns, entry->end_ns);
    gt_nvtx_submit(player->schemas[entry->kind], entry, sizeof *entry);
    return true;
}

bool gt_replay_spool(const char *path, struct gt_error *error)
{
    static struct player player;
    if (!gt_nvtx_connect("gputrace", error))
        return false;
    for (int kind = 0; kind < GT_SPOOL_RANGE_KINDS; kind++)
        player.schemas[kind] = register_schema(kind);
    gt_vec_add(&player.strings, 0);
    gt_vec_add(&player.scopes, GT_NVTX_ROOT_SCOPE);
    player.origin_ns = gt_clock_ns(CLOCK_MONOTONIC_RAW) + GT_MILLISECOND;

    FILE *file = fopen(path, "re");
    bool is_sound = file != NULL;
    for (struct gt_spooled entry; is_sound && fread(&entry, sizeof entry, 1, file) == 1;)
        is_sound = play(&player, &entry, file);
    if (!file || fclose(file) != 0 || !is_sound)
        return gt_fail(error, "%s cannot be replayed", path);
    while (gt_clock_ns(CLOCK_MONOTONIC_RAW) < player.last_ns + 10 * GT_MILLISECOND) {
        struct timespec pause = gt_timespec(20 * GT_MILLISECOND);
        nanosleep(&pause, NULL);
    }
    return true;
}
