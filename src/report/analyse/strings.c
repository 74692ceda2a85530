#include "report/analyse/strings.h"

#include "common/base/hash.h"
#include "common/base/map.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *gt_allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        gt_on_out_of_memory();
    return memory;
}

const char *gt_substring(const char *text, size_t length)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct gt_map pool;
    uint64_t key = gt_hash_bytes(text, length, 0);
    pthread_mutex_lock(&lock);
    const char *kept = (const char *)(uintptr_t)gt_map_get(&pool, key);
    if (!kept) {
        kept = memcpy(gt_allocate(length + 1), text, length);
        gt_map_set(&pool, key, (uintptr_t)kept);
    }
    pthread_mutex_unlock(&lock);
    return kept;
}

const char *gt_string(const char *text)
{
    return gt_substring(text, strlen(text));
}

const char *gt_stringf(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        gt_on_out_of_memory();
    va_end(arguments);
    const char *kept = gt_string(text);
    free(text);
    return kept;
}

const char *gt_grouped(uint64_t number)
{
    char text[32];
    char *at = text + sizeof text;
    int digits = 0;
    *--at = '\0';
    do {
        if (digits++ % 3 == 0 && digits > 1)
            *--at = ',';
        *--at = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    return gt_string(at);
}

const char *gt_counted(uint64_t count, const char *noun)
{
    return gt_stringf("%s %s%s", gt_grouped(count), noun, count == 1 ? "" : "s");
}

static const char *scaled(uint64_t amount, const char *const *units)
{
    double value = (double)amount;
    bool is_whole = true;
    for (; value >= 999.5 && units[1]; units++) {
        value /= 1000;
        is_whole = false;
    }
    int decimals = is_whole || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return gt_stringf("%.*f %s", decimals, value, *units);
}

const char *gt_duration(uint64_t ns)
{
    static const char *const units[] = { "ns", "us", "ms", "s", NULL };
    return ns ? scaled(ns, units) : "0 s";
}

const char *gt_size(uint64_t bytes)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", NULL };
    return scaled(bytes, units);
}

const char *gt_rank_list(const uint64_t *ranks, size_t count)
{
    enum {
        MAX_SPANS = 6
    };
    const char *list = count == 1 ? "rank " : "ranks ";
    size_t first = 0;
    for (int span = 0; span < MAX_SPANS && first < count; span++) {
        size_t last = first;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        list = gt_stringf("%s%s%" PRIu64, list, span ? "," : "", ranks[first]);
        if (last > first)
            list = gt_stringf("%s-%" PRIu64, list, ranks[last]);
        first = last + 1;
    }
    return first < count ? gt_stringf("%s and %zu more", list, count - first) : list;
}
