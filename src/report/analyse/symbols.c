#include "report/analyse/symbols.h"

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/format/frame.h"
#include "common/format/varint.h"
#include "report/analyse/stages.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    COUNT_BITS = 16,
    UNUSABLE = 1,
};

static const uint64_t max_file_size = 512 * GT_MIB;

static const char *file_path(const struct gt_symbols *symbols)
{
    return gt_stringf("%s/" GT_SYMBOLS_FILE, symbols->run->path);
}

/* Takes the places from first to the end as those of one address. */
static void remember(struct gt_symbols *symbols, uint64_t module, uint64_t address, size_t first)
{
    size_t count = gt_min(symbols->places.count - first, (1 << COUNT_BITS) - 1);
    gt_map_set(&symbols->known, gt_hash_pair(module, address), first << COUNT_BITS | count);
}

static const char *get_text(struct gt_cursor *cursor)
{
    struct gt_cursor span = gt_get_span(cursor, gt_get_varint(cursor));
    return gt_substring((const char *)span.at, (size_t)(span.end - span.at));
}

/* An entry with no places says this of the earlier one for its address. */
static void mark_unoptimised(struct gt_symbols *symbols, uint64_t module, uint64_t address)
{
    uint64_t entry = gt_map_get(&symbols->known, gt_hash_pair(module, address));
    for (size_t i = 0; i < (entry & ((1 << COUNT_BITS) - 1)); i++)
        symbols->places.items[(entry >> COUNT_BITS) + i].is_unoptimised = true;
}

static void get_entry(struct gt_symbols *symbols, struct gt_cursor *cursor)
{
    uint64_t module = gt_get_varint(cursor);
    uint64_t address = gt_get_varint(cursor);
    size_t first = symbols->places.count;
    uint64_t count = gt_get_varint(cursor);
    if (!count)
        mark_unoptimised(symbols, module, address);
    for (; count > 0 && !cursor->overrun; count--) {
        struct gt_place place = { .function = get_text(cursor) };
        place.file = get_text(cursor);
        place.line = gt_get_varint(cursor);
        gt_vec_add(&symbols->places, place);
    }
    if (symbols->places.count > first && !cursor->overrun)
        remember(symbols, module, address, first);
}

static void put_entry(struct gt_symbols *symbols, uint64_t module, uint64_t address, size_t first)
{
    gt_append_varint(&symbols->saved, module);
    gt_append_varint(&symbols->saved, address);
    gt_append_varint(&symbols->saved, symbols->places.count - first);
    for (size_t i = first; i < symbols->places.count; i++) {
        gt_append_string(&symbols->saved, symbols->places.items[i].function);
        gt_append_string(&symbols->saved, symbols->places.items[i].file);
        gt_append_varint(&symbols->saved, symbols->places.items[i].line);
    }
    symbols->has_news = true;
}

/* Returns whether there is anything by that name. */
static bool read_saved(const char *path, gt_bytes *saved)
{
    uint64_t size;
    int fd = gt_open_regular(path, &size);
    if (fd < 0)
        return errno != ENOENT;
    if (gt_frame_size_at(fd, 0, max_file_size) == size && gt_vec_reserve(saved, size))
        saved->count = gt_read_at(fd, saved->items, size, 0);
    close(fd);
    return true;
}

void gt_symbols_open(struct gt_symbols *symbols, struct gt_run *run)
{
    *symbols = (struct gt_symbols){ .run = run };
    /* libdw would otherwise ask a server for debug files, while the job waits to end. */
    unsetenv("DEBUGINFOD_URLS");
    gt_bytes *saved = &symbols->saved;
    struct gt_frame frame = { 0 };
    bool exists = read_saved(file_path(symbols), saved);
    if (gt_frame_open(saved->items, saved->count, &frame) != GT_FRAME_SOUND ||
        frame.type != GT_FRAME_SYMBOLS) {
        frame.size = 0;
        if (exists)
            gt_add_note(run, (struct gt_note){ GT_SYMBOLS_FILE ": damaged; names are taken from "
                                                               "the binaries again",
                                               .is_damage = true });
    }
    gt_vec_resize(saved, sizeof frame + frame.size);
    struct gt_cursor cursor = { saved->items + sizeof frame, saved->items + saved->count, false };
    while (cursor.at < cursor.end && !cursor.overrun)
        get_entry(symbols, &cursor);
}

static struct gt_binary *binary_of(struct gt_symbols *symbols, uint64_t key,
                                   const struct gt_binary_identity *identity)
{
    uint64_t binary = gt_map_get(&symbols->binaries, key);
    if (!binary) {
        binary = (uintptr_t)gt_binary_open(identity);
        gt_map_set(&symbols->binaries, key, binary ? binary : UNUSABLE);
        symbols->run->lacks_binary |= !binary;
        if (!binary)
            gt_add_note(symbols->run,
                        (struct gt_note){ .text = gt_stringf("%s is gone or has been rebuilt, so "
                                                             "its functions have no names",
                                                             identity->file) });
    }
    return binary > UNUSABLE ? (struct gt_binary *)(uintptr_t)binary : NULL;
}

/* Part of the file's format. */
static uint64_t module_key(const struct gt_binary_identity *identity)
{
    if (identity->build_id[0])
        return gt_hash_text(identity->build_id, 0);
    return gt_hash_text(identity->file, identity->size ^ identity->mtime_ns);
}

struct gt_place_list gt_symbols_find(struct gt_symbols *symbols, const struct gt_rank *rank,
                                     const struct gt_path *frame)
{
    const struct gt_module *module = &rank->data.names.modules.items[frame->name];
    struct gt_binary_identity identity = { gt_text_of(rank, module->file_text),
                                           gt_text_of(rank, module->build_id_text),
                                           module->file_size, module->file_mtime_ns };
    uint64_t key = module_key(&identity);
    if (!gt_map_get(&symbols->known, gt_hash_pair(key, frame->detail))) {
        size_t first = symbols->places.count;
        struct gt_binary *binary = binary_of(symbols, key, &identity);
        if (binary) {
            gt_binary_describe(binary, frame->detail, &symbols->places);
            put_entry(symbols, key, frame->detail, first);
            if (symbols->places.items[first].is_unoptimised)
                put_entry(symbols, key, frame->detail, symbols->places.count);
        } else {
            const char *name =
                gt_stringf("%s+0x%" PRIx64, gt_base_name(identity.file), frame->detail);
            gt_vec_add(&symbols->places,
                       ((struct gt_place){ .function = name, .file = gt_string("") }));
        }
        remember(symbols, key, frame->detail, first);
    }
    uint64_t entry = gt_map_get(&symbols->known, gt_hash_pair(key, frame->detail));
    return (struct gt_place_list){ symbols->places.items + (entry >> COUNT_BITS),
                                   entry & ((1 << COUNT_BITS) - 1) };
}

void gt_symbols_close(struct gt_symbols *symbols)
{
    if (symbols->has_news) {
        gt_frame_seal((struct gt_frame){ .type = GT_FRAME_SYMBOLS, .sequence = 1 },
                      symbols->saved.items, symbols->saved.count);
        gt_replace_file(file_path(symbols), symbols->saved.items, symbols->saved.count);
    }
    GT_EACH (slot, &symbols->binaries.slots)
        if (slot->value > UNUSABLE)
            gt_binary_close((struct gt_binary *)(uintptr_t)slot->value);
    gt_map_release(&symbols->binaries);
    gt_map_release(&symbols->known);
    gt_vec_release(&symbols->places);
    gt_vec_release(&symbols->saved);
}
