/*
 * The process that nsys profiles, which drops any event that starts outside its life. Each rank is
 * a thread and each row a domain, since nsys 2025.3 ignores scopes of our own.
 */
#include "common/base/clock.h"
#include "report/export/formats/labels.h"
#include "report/export/formats/nsight/nvtx_client.h"
#include "report/export/formats/nsight/spool.h"

#include <pthread.h>

#define FIELD(member, kind, role)                                                                  \
    (struct gt_nvtx_field)                                                                         \
    {                                                                                              \
        .flags = (role), .type = (kind), .name = #member,                                          \
        .offset = offsetof(struct gt_spooled, member)                                              \
    }

struct domain {
    void *handle;
    uint64_t schemas[GT_SPOOL_RANGE_KINDS];
    struct gt_map strings;
};

struct player {
    FILE *file;
    bool is_unsound;
    uint64_t origin_ns;
    uint64_t last_ns;
    const char *next_rank;
    struct gt_map domains;
    GT_VEC(const char *) strings;
    GT_VEC(struct domain *) rows;
};

static uint64_t register_schema(void *domain, enum gt_spool_kind kind)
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
        FIELD(start_ns, GT_NVTX_INT64, GT_NVTX_BEGIN_TIME),
        FIELD(end_ns, GT_NVTX_INT64, GT_NVTX_END_TIME),
        FIELD(row, GT_NVTX_SCOPE, 0),
        FIELD(name, GT_NVTX_REGISTERED_STRING, GT_NVTX_MESSAGE),
    };
    size_t count = 4;
    fields[0].semantics = fields[1].semantics = gt_nvtx_raw_clock;
    for (size_t i = 0; i < 3 && value_names[kind][i]; i++)
        fields[count++] = (struct gt_nvtx_field){
            .type = GT_NVTX_UINT64,
            .name = value_names[kind][i],
            .offset = offsetof(struct gt_spooled, values) + i * sizeof(uint64_t),
        };
    fields[count++] = FIELD(colour, GT_NVTX_COLOUR, 0);
    return gt_nvtx_schema(domain, fields, count, sizeof(struct gt_spooled));
}

static struct domain *domain_named(struct player *player, const char *name)
{
    struct domain *domain = (struct domain *)gt_map_get(&player->domains, (uintptr_t)name);
    if (domain)
        return domain;
    domain = gt_allocate(sizeof *domain);
    domain->handle = gt_nvtx_domain(name);
    for (int kind = 0; kind < GT_SPOOL_RANGE_KINDS; kind++)
        domain->schemas[kind] = register_schema(domain->handle, kind);
    gt_map_set(&player->domains, (uintptr_t)name, (uintptr_t)domain);
    return domain;
}

static const char *read_text(FILE *file, const struct gt_spooled *entry)
{
    char text[GT_LABEL_BYTES] = "";
    bool is_read = entry->name < sizeof text && fread(text, 1, entry->name, file) == entry->name;
    return gt_string(is_read ? text : "");
}

/* Ahead of the ranges: one that starts before its domain was made gets a warning. */
static void read_definitions(struct player *player)
{
    for (struct gt_spooled entry; fread(&entry, sizeof entry, 1, player->file);) {
        if (entry.kind < GT_SPOOL_RANGE_KINDS)
            continue;
        const char *text = read_text(player->file, &entry);
        if (entry.kind == GT_SPOOL_STRING)
            gt_vec_add(&player->strings, text);
        else if (entry.kind == GT_SPOOL_ROW)
            gt_vec_add(&player->rows, domain_named(player, text));
    }
}

static bool submit(struct player *player, struct gt_spooled *range)
{
    if (range->row - 1 >= player->rows.count || range->name - 1 >= player->strings.count)
        return false;
    struct domain *domain = player->rows.items[range->row - 1];
    if (!gt_map_get(&domain->strings, range->name))
        gt_map_set(&domain->strings, range->name,
                   gt_nvtx_string(domain->handle, player->strings.items[range->name - 1]));
    range->name = gt_map_get(&domain->strings, range->name);
    range->row = GT_NVTX_THIS_THREAD; /* without it, nsys 2026.1 draws all ranks in one row */
    range->start_ns += player->origin_ns;
    range->end_ns += player->origin_ns;
    player->last_ns = gt_max(player->last_ns, range->end_ns);
    gt_nvtx_submit(domain->handle, domain->schemas[range->kind], range, sizeof *range);
    return true;
}

static int earliest_first(const void *left, const void *right)
{
    return GT_COMPARE(((const struct gt_spooled *)left)->start_ns,
                      ((const struct gt_spooled *)right)->start_ns);
}

/* Up to the start of the next rank. nsys 2025.3 gives up on a thread that is far out of order. */
static void *play_rank(void *context)
{
    struct player *player = context;
    if (player->next_rank)
        gt_nvtx_name_thread(player->next_rank);
    player->next_rank = NULL;
    GT_VEC(struct gt_spooled) ranges = { 0 };
    struct gt_spooled entry;
    while (!player->next_rank && fread(&entry, sizeof entry, 1, player->file)) {
        if (entry.kind < GT_SPOOL_RANGE_KINDS) {
            gt_vec_add(&ranges, entry);
            continue;
        }
        const char *text = read_text(player->file, &entry);
        player->next_rank = entry.kind == GT_SPOOL_RANK ? text : NULL;
    }
    gt_vec_sort(&ranges, earliest_first);
    GT_EACH (range, &ranges)
        player->is_unsound |= !submit(player, range);
    gt_vec_release(&ranges);
    return NULL;
}

static bool play_file(struct player *player)
{
    read_definitions(player);
    if (fseek(player->file, 0, SEEK_SET) != 0)
        return false;
    player->origin_ns = gt_clock_ns(CLOCK_MONOTONIC_RAW) + GT_MILLISECOND;
    play_rank(player);
    for (pthread_t thread; player->next_rank;)
        if (pthread_create(&thread, NULL, play_rank, player) != 0 ||
            pthread_join(thread, NULL) != 0)
            return false;
    return !player->is_unsound;
}

bool gt_replay_spool(const char *path, struct gt_error *error)
{
    static struct player player;
    if (!gt_nvtx_connect(error))
        return false;
    player.file = fopen(path, "re");
    if (!player.file || !play_file(&player) || fclose(player.file) != 0)
        return gt_fail(error, "%s cannot be replayed", path);
    while (gt_clock_ns(CLOCK_MONOTONIC_RAW) < player.last_ns + 10 * GT_MILLISECOND) {
        struct timespec pause = gt_timespec(20 * GT_MILLISECOND);
        nanosleep(&pause, NULL);
    }
    return true;
}
