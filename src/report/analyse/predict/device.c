/* CUDA's order: streams, the legacy default stream, events, and the calls that wait for them. */
#include "common/base/hash.h"
#include "report/analyse/predict/actor.h"

/*
 * A GPU takes some microseconds to start work that is ready, and a thread to notice that it is
 * done. A longer delay has a cause, and if the replay does not know it, it must come out short.
 */
static const uint64_t longest_latency_ns = 100 * GT_MICROSECOND;
/* A call that lasts this long has done more than hand work over. */
static const uint64_t long_call_ns = 50 * GT_MICROSECOND;
/* A launch blocks when some thousand are outstanding. */
static const size_t deep_queue = 500;
static const size_t max_queue = 1 << 16;
static const size_t streams_before_reuse = 32;
static const size_t max_streams = 1024;
static const size_t max_events = 1 << 14;
static const uint64_t legacy_stream_handle = 1;

struct pending {
    struct gt_stamp *end;
    uint64_t launched_ns;
};

struct stream {
    uint32_t key;
    int32_t context;
    bool is_legacy;
    bool is_independent; /* it was seen to overlap the legacy stream, so it is non-blocking */
    GT_QUEUE(struct pending) pending;
    struct gt_stamp *done; /* the last that the host has seen pass */
};

struct recorded_event {
    struct gt_stamp *own;
    struct gt_stamp *wide; /* in the legacy stream: the blocking streams' work too */
};

enum engine {
    KERNELS,
    UPLOADS,
    DOWNLOADS,
    ENGINES_A_DEVICE,
    ENGINES = 16 * ENGINES_A_DEVICE,
};

struct gt_device_model {
    GT_VEC(struct stream) streams;
    struct gt_map event_places; /* place + 1 in events */
    GT_VEC(struct recorded_event) events;
    struct gt_stamp *engines[ENGINES]; /* the end of each one's latest work */
};

static struct gt_stamp *tail_of(const struct stream *stream)
{
    return gt_queue_length(&stream->pending) ? stream->pending.items[stream->pending.count - 1].end
                                             : stream->done;
}

static void retire_oldest(struct stream *stream)
{
    gt_stamp_release(stream->done);
    stream->done = stream->pending.items[stream->pending.first].end;
    gt_queue_pop(&stream->pending);
}

static void release_stream(struct stream *stream)
{
    while (gt_queue_length(&stream->pending))
        retire_oldest(stream);
    gt_stamp_release(stream->done);
    gt_vec_release(&stream->pending);
}

/* Programs make streams without end, so one that can hold nobody up any more gives up its place. */
static struct stream *stream_of(struct gt_actor *actor, const struct gt_details *call)
{
    struct gt_device_model *gpu = actor->gpu;
    struct stream *spare = gpu->streams.count == max_streams ? gpu->streams.items : NULL;
    GT_EACH (stream, &gpu->streams) {
        if (stream->key == call->group)
            return stream;
        if (gpu->streams.count >= streams_before_reuse &&
            (!tail_of(stream) || gt_is_past(&actor->now, &tail_of(stream)->at)))
            spare = stream;
    }
    if (spare) {
        release_stream(spare);
    } else {
        gt_vec_resize(&gpu->streams, gpu->streams.count + 1);
        spare = &gpu->streams.items[gpu->streams.count - 1];
    }
    uint32_t legacy_key = (uint32_t)gt_hash_pair(legacy_stream_handle, (uint32_t)call->peer);
    *spare = (struct stream){ call->group, call->peer, .is_legacy = call->group == legacy_key };
    return spare;
}

static void enqueue(struct stream *stream, const struct gt_instant *end, uint64_t launched_ns)
{
    if (gt_queue_length(&stream->pending) == max_queue)
        retire_oldest(stream);
    gt_vec_add(&stream->pending, ((struct pending){ gt_stamp_of(end), launched_ns }));
}

static void follow(struct gt_instant *instant, const struct gt_stamp *cause, uint64_t deadline_ns)
{
    if (cause)
        gt_follow(instant, &cause->at, deadline_ns);
}

static bool block_each_other(const struct stream *a, const struct stream *b)
{
    return a->context == b->context && a->is_legacy != b->is_legacy && !a->is_independent &&
           !b->is_independent;
}

/* The timeline does not say which streams are non-blocking, but overlapping work does. */
static void follow_legacy_order(struct gt_device_model *gpu, struct stream *own,
                                struct gt_instant *instant, uint64_t start_ns)
{
    GT_EACH (other, &gpu->streams) {
        const struct gt_stamp *tail = tail_of(other);
        if (!tail || !block_each_other(own, other))
            continue;
        if (tail->at.measured_ns <= start_ns + long_call_ns)
            follow(instant, tail, start_ns);
        else
            (own->is_legacy ? other : own)->is_independent = true;
    }
}

static const char *name_of(const struct gt_actor *actor, uint32_t path)
{
    return gt_text_of(actor->rank, gt_path_of(actor->rank, path)->name);
}

static enum engine engine_of(const struct gt_actor *actor, uint32_t path)
{
    if (gt_path_of(actor->rank, path)->kind != GT_PATH_COPY)
        return KERNELS;
    return gt_same(name_of(actor, path), "HtoD")   ? UPLOADS
           : gt_same(name_of(actor, path), "DtoH") ? DOWNLOADS
                                                   : KERNELS;
}

/*
 * Whether two kernels fit on the GPU together is not known, so work that did not overlap never
 * does. Work that was held up, and began during other work, was waiting for that to make room.
 */
static void follow_engine(struct gt_instant *instant, const struct gt_stamp *engine,
                          uint64_t start_ns)
{
    if (engine && (engine->at.measured_ns <= start_ns ||
                   instant->measured_ns + longest_latency_ns < start_ns))
        follow(instant, engine, start_ns);
}

/* Drops what allowed_ns cannot explain of a delay. Taking turns on a GPU explains any. */
static void limit_delay(const struct gt_actor *actor, struct gt_instant *instant, uint64_t until_ns,
                        uint64_t allowed_ns)
{
    if (!actor->simulation->shares_gpus)
        instant->measured_ns = gt_max(instant->measured_ns, gt_excess(until_ns, allowed_ns));
}

struct launch {
    const struct gt_event *call;
    struct stream *stream;
    uint32_t like; /* the path whose factor the call's own time takes: a copy's goes with it */
    bool blocks;   /* the thread stays in the call while the work runs */
};

static bool blocks_thread(const struct gt_actor *actor, const struct gt_event *call,
                          const struct gt_record *record)
{
    const struct gt_path *work = gt_path_of(actor->rank, record->path);
    if (work->kind != GT_PATH_COPY)
        return false;
    enum engine engine = engine_of(actor, record->path);
    bool is_synchronous = engine != KERNELS && ((work->detail & GT_WORK_PAGEABLE) ||
                                                !gt_ends_with(name_of(actor, call->path), "Async"));
    if (is_synchronous && engine == DOWNLOADS)
        return true;
    return gt_replay_time(actor, record->start_ns) < call->end &&
           (is_synchronous || call->end - call->start > long_call_ns);
}

/* Moves work, which is ready to go, to the record's start. */
static void start_work(struct gt_actor *actor, const struct launch *launch, struct gt_instant *work,
                       const struct gt_record *record, struct gt_stamp *engine)
{
    uint64_t start_ns = gt_replay_time(actor, record->start_ns);
    follow_engine(work, engine, start_ns);
    /* A copy that holds the thread may first be staged, at no less than a byte a nanosecond. */
    limit_delay(actor, work, start_ns, longest_latency_ns + (launch->blocks ? record->bytes : 0));
    gt_work_like(actor, work, start_ns, launch->call->path, launch->like);
}

/* A node of a graph that starts before those ahead of it have ended is on a parallel branch. */
static void run_records(struct gt_actor *actor, const struct launch *launch,
                        struct gt_instant *thread, const struct gt_record *record)
{
    struct gt_instant start = gt_instant_copy(thread);
    uint64_t start_ns = gt_replay_time(actor, record->start_ns);
    follow(&start, tail_of(launch->stream), start_ns);
    follow_legacy_order(actor->gpu, launch->stream, &start, start_ns);
    struct gt_instant end = gt_instant_copy(&start);
    struct gt_stamp **engine =
        &actor->gpu->engines[(record->device * ENGINES_A_DEVICE + engine_of(actor, record->path)) %
                             ENGINES];
    for (bool is_first = true; record; record = record->next ? record + record->next : NULL) {
        uint64_t end_ns = gt_replay_time(actor, record->end_ns);
        if (end.measured_ns <= gt_replay_time(actor, record->start_ns))
            gt_follow(&start, &end, UINT64_MAX);
        start_work(actor, launch, &start, record, is_first ? *engine : NULL);
        struct gt_instant work = gt_instant_copy(&start);
        /* An upload from pageable memory returns once the last of it has been staged. */
        if (launch->blocks) {
            gt_work(actor, &work, gt_min(end_ns, launch->call->end), record->path);
            gt_follow(thread, &work, launch->call->end);
        }
        gt_work(actor, &work, end_ns, record->path);
        gt_follow(&end, &work, UINT64_MAX);
        gt_instant_release(&work);
        is_first = false;
    }
    enqueue(launch->stream, &end, launch->call->start);
    if (!*engine || (*engine)->at.measured_ns <= end.measured_ns)
        gt_stamp_keep(engine, tail_of(launch->stream));
    gt_instant_release(&start);
    gt_instant_release(&end);
}

/* Any call may wait unasked: for room in a full queue, or for the GPU to fall idle. */
static void wait_implicitly(struct gt_actor *actor, struct gt_instant *thread,
                            const struct gt_event *call, const struct stream *only)
{
    GT_EACH (stream, &actor->gpu->streams) {
        size_t left = gt_queue_length(&stream->pending);
        if (stream->done && stream->done->at.measured_ns > call->start &&
            (!only || stream == only || block_each_other(stream, only)) &&
            (left ? only && left >= deep_queue : call->end - call->start > long_call_ns))
            follow(thread, stream->done, call->end);
    }
}

static void replay_launch(struct gt_actor *actor, struct gt_instant *thread,
                          const struct gt_event *call)
{
    struct launch launch = { call, stream_of(actor, &call->details), call->path, false };
    const struct gt_record *record =
        call->serial ? gt_records_of(&actor->ahead, call->serial, call->details.flags & GT_GRAPH)
                     : NULL;
    if (record && gt_path_of(actor->rank, call->path)->state == GT_TRANSFER) {
        launch.like = record->path;
        launch.blocks = blocks_thread(actor, call, record);
    }
    if (!launch.blocks)
        wait_implicitly(actor, thread, call, launch.stream);
    if (record && !launch.blocks)
        gt_work_like(actor, thread, gt_min(gt_replay_time(actor, record->start_ns), call->end),
                     call->path, launch.like);
    if (record)
        run_records(actor, &launch, thread, record);
    gt_work_like(actor, thread, call->end, call->path, launch.like);
}

static void forget_events(struct gt_device_model *gpu)
{
    GT_EACH (event, &gpu->events) {
        gt_stamp_release(event->own);
        gt_stamp_release(event->wide);
    }
    gpu->events.count = 0;
    gt_map_clear(&gpu->event_places);
}

static struct recorded_event *event_of(struct gt_device_model *gpu, const struct gt_details *call)
{
    if (!gt_map_get(&gpu->event_places, (uint32_t)call->tag)) {
        if (gpu->events.count == max_events)
            forget_events(gpu);
        gt_vec_resize(&gpu->events, gpu->events.count + 1);
        gt_map_set(&gpu->event_places, (uint32_t)call->tag, gpu->events.count);
    }
    return &gpu->events.items[gt_map_get(&gpu->event_places, (uint32_t)call->tag) - 1];
}

static void record_event(struct gt_actor *actor, const struct gt_instant *thread,
                         const struct gt_event *call)
{
    const struct stream *own = stream_of(actor, &call->details);
    struct recorded_event *event = event_of(actor->gpu, &call->details);
    gt_stamp_keep(&event->own, tail_of(own));
    gt_stamp_release(event->wide);
    event->wide = gt_stamp_of(thread);
    GT_EACH (other, &actor->gpu->streams)
        if (other == own || block_each_other(own, other))
            follow(&event->wide->at, tail_of(other), UINT64_MAX);
}

static void await_event(struct gt_actor *actor, const struct gt_event *call)
{
    struct stream *stream = stream_of(actor, &call->details);
    const struct gt_stamp *awaited = event_of(actor->gpu, &call->details)->own;
    if (!awaited)
        return;
    struct gt_instant both = gt_instant_copy(&awaited->at);
    follow(&both, tail_of(stream), UINT64_MAX);
    enqueue(stream, &both, call->start);
    gt_instant_release(&both);
}

static void wait_for_event(struct gt_actor *actor, struct gt_instant *thread,
                           const struct gt_event *call)
{
    const struct recorded_event *event = event_of(actor->gpu, &call->details);
    bool was_wide = event->wide && event->wide->at.measured_ns <= call->end + long_call_ns;
    follow(thread, was_wide ? event->wide : event->own, call->end);
}

/* With no stream, it waits for all of them. */
static void wait_for_streams(struct gt_actor *actor, struct gt_instant *thread,
                             const struct gt_event *call, const struct stream *own)
{
    GT_EACH (stream, &actor->gpu->streams) {
        bool is_named = own ? stream == own : stream->context == call->details.peer;
        for (const struct pending *next; is_named && (next = gt_queue_head(&stream->pending)) &&
                                         next->launched_ns <= call->start;)
            retire_oldest(stream);
        if (is_named || (own && own->is_legacy && block_each_other(own, stream) &&
                         !gt_queue_length(&stream->pending)))
            follow(thread, stream->done, call->end);
    }
}

static void retire_finished(struct gt_device_model *gpu, uint64_t now_ns)
{
    GT_EACH (stream, &gpu->streams)
        for (const struct pending *next;
             (next = gt_queue_head(&stream->pending)) && next->end->at.measured_ns <= now_ns;)
            retire_oldest(stream);
}

static void replay_synchronisation(struct gt_actor *actor, struct gt_instant *thread,
                                   const struct gt_event *call, enum gt_role role)
{
    if (call->details.flags & GT_NOT_READY)
        return;
    if (role == GT_ROLE_SYNC_EVENT)
        wait_for_event(actor, thread, call);
    else
        wait_for_streams(actor, thread, call,
                         role == GT_ROLE_SYNC_STREAM ? stream_of(actor, &call->details) : NULL);
    limit_delay(actor, thread, call->end, longest_latency_ns);
    gt_work(actor, thread, call->end, call->path);
}

void gt_replay_cuda_call(struct gt_actor *actor, struct gt_instant *thread,
                         const struct gt_action *action)
{
    const struct gt_event *call = &action->event;
    uint64_t role = call->details.flags & GT_FAILED ? GT_ROLE_NONE
                                                    : gt_path_of(actor->rank, call->path)->detail;
    if (!actor->gpu)
        actor->gpu = gt_allocate(sizeof *actor->gpu);
    if (thread == &actor->now)
        retire_finished(actor->gpu, call->end);
    if (role == GT_ROLE_LAUNCH) {
        replay_launch(actor, thread, call);
    } else if (role >= GT_ROLE_SYNC_STREAM && role <= GT_ROLE_SYNC_EVENT) {
        replay_synchronisation(actor, thread, call, (enum gt_role)role);
    } else {
        if (role == GT_ROLE_RECORD_EVENT)
            record_event(actor, thread, call);
        else if (role == GT_ROLE_AWAIT_EVENT)
            await_event(actor, call);
        else
            wait_implicitly(actor, thread, call, NULL);
        gt_work(actor, thread, call->end, call->path);
    }
    thread->measured_ns = gt_max(thread->measured_ns, call->end);
}

void gt_device_model_release(struct gt_device_model *gpu)
{
    if (!gpu)
        return;
    GT_EACH (stream, &gpu->streams)
        release_stream(stream);
    for (size_t i = 0; i < ENGINES; i++)
        gt_stamp_release(gpu->engines[i]);
    forget_events(gpu);
    gt_vec_release(&gpu->streams);
    gt_vec_release(&gpu->events);
    gt_map_release(&gpu->event_places);
    free(gpu);
}
