#include "preload/record/marks.h"

#include "common/base/text.h"
#include "preload/record/calls.h"
#include "preload/record/drain.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

enum {
    MAX_KNOWN = 1 << 13,
    /* "level2" is a name, but past this many numbers "step_17" is a count. */
    MAX_LITERAL_NUMBERS = 8,
};

struct name {
    const char *text;
    size_t length;
    size_t stem_length; /* without the trailing number and what sets it off */
    int32_t number;
    bool is_counter; /* the number stands apart, as in "step 17" */
};

static bool is_one_of(char c, const char *set)
{
    return strchr(set, c) != NULL;
}

static struct name split_name(const char *text)
{
    size_t length = strnlen(text, GT_MAX_MARK_NAME);
    struct name name = { .text = text, .length = length, .stem_length = length };
    size_t digits = length;
    while (digits > 0 && text[digits - 1] >= '0' && text[digits - 1] <= '9')
        digits--;
    if (digits == length)
        return name;
    for (size_t at = digits; at < length; at++)
        name.number = (int32_t)(((uint32_t)name.number * 10 + (text[at] - '0')) & INT32_MAX);
    for (name.stem_length = digits; name.stem_length > 0; name.stem_length--) {
        if (!is_one_of(text[name.stem_length - 1], " #=:_-"))
            break;
        name.is_counter |= !is_one_of(text[name.stem_length - 1], "_-");
    }
    return name;
}

/* Counts the numbers seen with one stem, up to the first that shows it to be a counter. */
static bool has_many_numbers(uint64_t stem_key, int32_t number)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct gt_map seen;
    uint64_t number_key = gt_hash_pair(stem_key, (uint64_t)number);
    pthread_mutex_lock(&lock);
    uint64_t count = gt_map_get(&seen, stem_key);
    if (count <= MAX_LITERAL_NUMBERS && seen.count < MAX_KNOWN && !gt_map_get(&seen, number_key)) {
        gt_map_set(&seen, number_key, 1);
        gt_map_set(&seen, stem_key, ++count);
    }
    pthread_mutex_unlock(&lock);
    return count > MAX_LITERAL_NUMBERS;
}

static GT_COLD uint32_t intern_mark(struct gt_marks *marks, struct gt_path path,
                                    const struct name *name, uint64_t key)
{
    int saved_errno = errno;
    char text[GT_MAX_MARK_NAME + 1];
    size_t length = path.detail & GT_MARK_NUMBERED ? name->stem_length : name->length;
    memcpy(text, name->text, length);
    text[length] = '\0';
    uint32_t id = gt_intern_mark(path, length ? text : "(unnamed)");
    if (marks->known.count == MAX_KNOWN)
        gt_map_clear(&marks->known);
    gt_map_set(&marks->known, key, (uint64_t)id + 1);
    errno = saved_errno;
    return id;
}

static uint32_t mark_path(struct gt_marks *marks, struct gt_path path, const struct name *name)
{
    uint64_t seed = path.parent << 2 | path.detail;
    uint64_t key = name->is_counter ? 0 : gt_hash_bytes(name->text, name->length, seed);
    uint64_t known = name->is_counter ? 0 : gt_map_get(&marks->known, key);
    if (!known && name->stem_length < name->length) {
        uint64_t stem_key = gt_hash_bytes(name->text, name->stem_length, seed | GT_MARK_NUMBERED);
        known = gt_map_get(&marks->known, stem_key);
        if (known || name->is_counter || has_many_numbers(stem_key, name->number)) {
            path.detail |= GT_MARK_NUMBERED;
            key = stem_key;
        }
    }
    return gt_likely(known) ? (uint32_t)(known - 1) : intern_mark(marks, path, name, key);
}

/* Solvers loop, so the name is most often the one that followed the previous crossing last time. */
GT_INLINE bool is_expected(const struct gt_recent_mark *recent, uint32_t parent, const char *text,
                           bool is_library)
{
    return recent->path && recent->parent == parent && recent->is_library == is_library &&
           strcmp(recent->text, text) == 0;
}

/* A name that is too long to be kept gets a parent that nothing matches. */
__attribute__((noinline)) static void look_up(struct gt_marks *marks, struct gt_recent_mark *recent,
                                              uint32_t parent, const char *text, bool is_library)
{
    struct name name = split_name(text);
    struct gt_path path = { .parent = parent,
                            .kind = GT_PATH_MARK,
                            .state = GT_HOST_COMPUTE,
                            .detail = is_library ? GT_MARK_LIBRARY : 0 };
    bool fits = name.length < sizeof recent->text;
    recent->path = mark_path(marks, path, &name);
    recent->parent = fits ? parent : UINT32_MAX;
    recent->number = name.number;
    recent->flags = name.stem_length < name.length ? GT_NUMBERED : 0;
    recent->is_library = is_library;
    if (fits)
        memcpy(recent->text, text, name.length + 1);
}

GT_INLINE size_t depth_of(const struct gt_marks *marks)
{
    return atomic_load_explicit(&marks->depth, memory_order_relaxed);
}

/* Returns the depth of the innermost mark of the domain, from 1, or 0 if there is none. */
GT_INLINE size_t find_domain(const struct gt_marks *marks, uint64_t domain)
{
    size_t depth = depth_of(marks);
    while (depth > 0 &&
           atomic_load_explicit(&marks->open[depth - 1].domain, memory_order_relaxed) != domain)
        depth--;
    return depth;
}

GT_INLINE int count_in_domain(const struct gt_marks *marks, uint64_t domain)
{
    size_t depth = find_domain(marks, domain);
    return depth ? marks->open[depth - 1].level + 1 : 0;
}

/* Returns the phase's level in its domain. */
GT_INLINE int push(struct gt_thread *thread, uint64_t domain, struct gt_event event)
{
    struct gt_marks *marks = &thread->marks;
    size_t depth = depth_of(marks);
    int level = count_in_domain(marks, domain);
    struct gt_open_mark *mark = &marks->open[depth];
    atomic_store_explicit(&mark->domain, domain, memory_order_relaxed);
    atomic_store_explicit(&mark->ended_at, 0, memory_order_relaxed);
    atomic_store_explicit(&marks->depth, depth + 1, memory_order_relaxed);
    mark->path = event.path;
    mark->level = (uint16_t)level;
    mark->has_own_path = event.path != gt_current_mark(thread);
    if (gt_likely(mark->has_own_path)) {
        event.kind = GT_EVENT_BEGIN;
        marks->last_crossing = 2 * event.path;
        gt_lane_append(&thread->lane, event);
        atomic_store_explicit(&thread->mark, event.path, memory_order_relaxed);
    }
    return level;
}

GT_INLINE void pop(struct gt_thread *thread, uint64_t time)
{
    struct gt_marks *marks = &thread->marks;
    size_t depth = depth_of(marks) - 1;
    const struct gt_open_mark *mark = &marks->open[depth];
    atomic_store_explicit(&marks->depth, depth, memory_order_relaxed);
    if (gt_unlikely(!mark->has_own_path))
        return;
    marks->last_crossing = 2 * mark->path + 1;
    gt_lane_append(&thread->lane,
                   (struct gt_event){ .kind = GT_EVENT_END, .start = time, .path = mark->path });
    atomic_store_explicit(&thread->mark, depth ? marks->open[depth - 1].path : 0,
                          memory_order_relaxed);
}

/* Phases are a tree, so those that outlive the one they began in go on under its parent. */
static GT_COLD void end_out_of_turn(struct gt_thread *thread, size_t index, uint64_t time)
{
    int saved_errno = errno;
    struct gt_marks *marks = &thread->marks;
    size_t depth = marks->depth;
    while (marks->depth > index)
        pop(thread, time);
    for (const struct gt_open_mark *mark = &marks->open[index + 1]; mark < &marks->open[depth];
         mark++) {
        struct gt_path moved = *gt_path(mark->path);
        moved.parent = gt_current_mark(thread);
        uint32_t path =
            mark->has_own_path ? gt_intern_path(moved, GT_QUOTA_MARKS) : (uint32_t)moved.parent;
        push(thread, mark->domain, (struct gt_event){ .start = time, .path = path });
        marks->open[marks->depth - 1].ended_at = mark->ended_at;
    }
    errno = saved_errno;
}

/* What MPI or CUDA marks inside a call cannot be a phase around it. */
GT_INLINE struct gt_thread *marking_thread(void)
{
    struct gt_thread *thread = gt_this_thread();
    if (!thread || gt_is_inside_call(thread, __builtin_frame_address(0)))
        return NULL;
    if (gt_unlikely(
            atomic_load_explicit(&thread->marks.some_ended_elsewhere, memory_order_relaxed)))
        gt_marks_catch_up(thread);
    return thread;
}

/* Whether the domain's innermost phase is one that had no room. Ranges end in any order. */
static bool is_past_depth(const struct gt_marks *marks, uint64_t domain)
{
    return marks->too_deep && !(domain & GT_RANGE_DOMAIN);
}

int gt_mark_begin(const char *text, uint64_t domain, bool is_library)
{
    struct gt_thread *thread = marking_thread();
    if (!thread)
        return -1;
    struct gt_marks *marks = &thread->marks;
    if (gt_unlikely(depth_of(marks) == GT_MAX_MARK_DEPTH || is_past_depth(marks, domain))) {
        int level = count_in_domain(marks, domain) + (int)marks->too_deep;
        marks->too_deep += !(domain & GT_RANGE_DOMAIN);
        gt_count_merged_path();
        return level;
    }
    struct gt_recent_mark *recent = &marks->recent[marks->last_crossing % GT_RECENT_MARKS];
    text = text ? text : "";
    if (gt_unlikely(!is_expected(recent, gt_current_mark(thread), text, is_library)))
        look_up(marks, recent, gt_current_mark(thread), text, is_library);
    uint64_t now = gt_host_time_ends(thread);
    struct gt_details details = { .count = 1, .tag = recent->number, .flags = recent->flags };
    return push(thread, domain,
                (struct gt_event){ .start = now, .path = recent->path, .details = details }) +
           (int)marks->too_deep;
}

int gt_mark_end(uint64_t domain)
{
    struct gt_thread *thread = marking_thread();
    if (!thread)
        return -1;
    struct gt_marks *marks = &thread->marks;
    uint64_t now = gt_host_time_ends(thread);
    size_t depth = find_domain(marks, domain);
    if (gt_unlikely(is_past_depth(marks, domain)))
        return count_in_domain(marks, domain) + (int)--marks->too_deep;
    if (depth == 0)
        return -1;
    int level = marks->open[depth - 1].level;
    if (gt_likely(depth == depth_of(marks)))
        pop(thread, now);
    else
        end_out_of_turn(thread, depth - 1, now);
    return level + (int)marks->too_deep;
}

static void end_if_open(struct gt_thread *thread, void *domain)
{
    size_t depth = find_domain(&thread->marks, *(uint64_t *)domain);
    if (depth) {
        thread->marks.open[depth - 1].ended_at = gt_ticks();
        thread->marks.some_ended_elsewhere = true;
    }
}

void gt_mark_end_anywhere(uint64_t domain)
{
    if (gt_mark_end(domain) < 0 && gt_is_recording())
        gt_drain_visit_threads(end_if_open, &domain);
}

/* Of the phases that other threads have ended, the one that ended first, or NULL. */
static const struct gt_open_mark *first_ended(const struct gt_marks *marks)
{
    const struct gt_open_mark *first = NULL;
    for (const struct gt_open_mark *mark = marks->open; mark < marks->open + marks->depth; mark++)
        if (mark->ended_at && (!first || mark->ended_at < first->ended_at))
            first = mark;
    return first;
}

void gt_marks_catch_up(struct gt_thread *thread)
{
    struct gt_marks *marks = &thread->marks;
    if (!atomic_exchange(&marks->some_ended_elsewhere, false))
        return;
    for (const struct gt_open_mark *mark; (mark = first_ended(marks)) != NULL;)
        end_out_of_turn(thread, (size_t)(mark - marks->open), mark->ended_at);
}

void gt_marks_end_all(struct gt_thread *thread)
{
    gt_marks_catch_up(thread);
    while (thread->marks.depth > 0)
        pop(thread, gt_ticks());
}
