/* OTF2's events, for Vampir. The band of states is left out: it would count all time twice. */
#include "report/export/formats/formats.h"
#include "report/export/formats/otf2_archive.h"
#include "report/export/formats/otf2_definitions.h"

struct visit {
    uint64_t start_ns;
    uint64_t end_ns;
    OTF2_RegionRef region;
};

struct track {
    OTF2_EvtWriter *events;
    OTF2_LocationRef location;
    uint64_t now_ns;
    GT_VEC(struct visit) nested; /* CUDA calls, until the MPI call around them comes */
};

struct writer {
    OTF2_Archive *archive;
    struct gt_otf2_definitions all;
    GT_VEC(struct track) tracks; /* by lane */
    size_t first_open;
    uint64_t state_count;
    uint32_t rank;          /* the one being written, as an index */
    struct gt_map ranks;    /* from a rank's number to its index + 1 */
    struct gt_map requests; /* to the flags that posted them */
};

/* A location's times must never go back. */
static uint64_t advance(struct track *track, uint64_t ns)
{
    return track->now_ns = gt_max(track->now_ns, ns);
}

static void put_visit(struct track *track, struct visit visit)
{
    OTF2_EvtWriter_Enter(track->events, NULL, advance(track, visit.start_ns), visit.region);
    OTF2_EvtWriter_Leave(track->events, NULL, advance(track, visit.end_ns), visit.region);
}

static void put_nested(struct track *track)
{
    GT_EACH (visit, &track->nested)
        put_visit(track, *visit);
    track->nested.count = 0;
}

static uint32_t index_of_rank(const struct writer *writer, int32_t number)
{
    return (uint32_t)gt_map_get(&writer->ranks, (uint64_t)number) - 1;
}

static void put_posting(struct writer *writer, struct track *track,
                        const struct gt_details *details, uint32_t request)
{
    uint32_t peer = index_of_rank(writer, details->peer);
    bool sends = (details->flags & GT_SENDS) && peer != UINT32_MAX;
    bool receives =
        (details->flags & GT_RECEIVES) && (peer != UINT32_MAX || details->peer == GT_ANY);
    if (details->flags & GT_COMPLETES)
        return;
    OTF2_CommRef comm = sends ? gt_otf2_message_communicator(&writer->all, details->group) : 0;
    uint32_t tag = (uint32_t)details->tag;
    if (!(details->flags & GT_POSTS)) {
        if (sends)
            OTF2_EvtWriter_MpiSend(track->events, NULL, track->now_ns, peer, comm, tag,
                                   details->sent);
    } else if (sends) {
        OTF2_EvtWriter_MpiIsend(track->events, NULL, track->now_ns, peer, comm, tag, details->sent,
                                request);
        gt_map_set(&writer->requests, request, GT_SENDS);
    } else if (receives) {
        OTF2_EvtWriter_MpiIrecvRequest(track->events, NULL, track->now_ns, request);
        gt_map_set(&writer->requests, request, GT_RECEIVES);
    }
}

/* A receive that was posted before the window ends like a blocking one. */
static void put_outcome(struct writer *writer, struct track *track,
                        const struct gt_details *details, uint32_t request)
{
    if (details->flags & GT_POSTS && !(details->flags & GT_COMPLETES))
        return;
    uint32_t peer = index_of_rank(writer, details->peer);
    bool ends = details->flags & (GT_COMPLETES | GT_ABANDONS);
    uint64_t posted = ends ? gt_map_get(&writer->requests, request) : 0;
    if (posted)
        gt_map_set(&writer->requests, request, 0);
    if ((details->flags & GT_RECEIVES) && peer != UINT32_MAX) {
        OTF2_CommRef comm = gt_otf2_message_communicator(&writer->all, details->group);
        uint32_t tag = (uint32_t)details->tag;
        if (posted)
            OTF2_EvtWriter_MpiIrecv(track->events, NULL, track->now_ns, peer, comm, tag,
                                    details->received, request);
        else
            OTF2_EvtWriter_MpiRecv(track->events, NULL, track->now_ns, peer, comm, tag,
                                   details->received);
    } else if (posted == GT_SENDS) {
        OTF2_EvtWriter_MpiIsendComplete(track->events, NULL, track->now_ns, request);
    } else if (posted) {
        OTF2_EvtWriter_MpiRequestCancelled(track->events, NULL, track->now_ns, request);
    }
}

static void put_messages(struct writer *writer, struct track *track, const struct gt_span *span,
                         void (*put)(struct writer *, struct track *, const struct gt_details *,
                                     uint32_t))
{
    for (size_t i = 0; i < span->message_count; i++)
        put(writer, track, &span->messages[i].details, span->messages[i].serial);
    put(writer, track, &span->details, span->serial);
}

static void put_mpi(struct writer *writer, struct track *track, const struct gt_span *span,
                    OTF2_RegionRef region)
{
    const struct gt_details *details = &span->details;
    int operation = writer->all.regions.items[region].operation;
    bool is_collective =
        operation >= 0 && (details->flags & (GT_COLLECTIVE | GT_BETWEEN_GROUPS)) == GT_COLLECTIVE;
    OTF2_EvtWriter_Enter(track->events, NULL, advance(track, span->start_ns), region);
    if (is_collective)
        OTF2_EvtWriter_MpiCollectiveBegin(track->events, NULL, track->now_ns);
    put_messages(writer, track, span, put_posting);
    put_nested(track);
    advance(track, span->end_ns);
    put_messages(writer, track, span, put_outcome);
    if (is_collective)
        OTF2_EvtWriter_MpiCollectiveEnd(
            track->events, NULL, track->now_ns, (OTF2_CollectiveOp)operation,
            gt_otf2_collective_communicator(&writer->all, details->group, writer->rank),
            index_of_rank(writer, details->peer), details->sent, details->received);
    OTF2_EvtWriter_Leave(track->events, NULL, track->now_ns, region);
}

static void put_begin(void *context, const struct gt_span *span)
{
    struct writer *writer = context;
    struct track *track = &writer->tracks.items[span->lane->id];
    OTF2_EvtWriter_Enter(track->events, NULL, advance(track, span->start_ns),
                         gt_otf2_region(&writer->all, span));
}

static void put_span(void *context, const struct gt_span *span)
{
    struct writer *writer = context;
    struct track *track = &writer->tracks.items[span->lane->id];
    writer->state_count += span->kind == GT_SPAN_STATE;
    if (span->kind == GT_SPAN_STATE)
        return;
    struct visit visit = { span->start_ns, span->end_ns, gt_otf2_region(&writer->all, span) };
    if (span->kind == GT_SPAN_MPI)
        put_mpi(writer, track, span, visit.region);
    else if (gt_is_phase_span(span))
        OTF2_EvtWriter_Leave(track->events, NULL, advance(track, span->end_ns), visit.region);
    else if (span->kind == GT_SPAN_CUDA && (span->details.flags & GT_NESTED))
        gt_vec_add(&track->nested, visit);
    else
        put_visit(track, visit);
}

static void open_lane(void *context, const struct gt_span_lane *lane)
{
    struct writer *writer = context;
    struct track track = { .location = writer->rank };
    if (lane->kind != GT_LANE_STATES && !lane->is_lead) {
        track.location = writer->all.locations.count;
        gt_vec_add(
            &writer->all.locations,
            ((struct gt_otf2_location){ lane->name, writer->rank, lane->kind == GT_LANE_GPU, 0 }));
    }
    if (lane->kind != GT_LANE_STATES)
        track.events = OTF2_Archive_GetEvtWriter(writer->archive, track.location);
    gt_vec_add(&writer->tracks, track);
}

static void close_tracks(struct writer *writer)
{
    for (; writer->first_open < writer->tracks.count; writer->first_open++) {
        struct track *track = &writer->tracks.items[writer->first_open];
        if (!track->events)
            continue;
        put_nested(track);
        writer->all.last_ns = gt_max(writer->all.last_ns, track->now_ns);
        OTF2_EvtWriter_GetNumberOfEvents(track->events,
                                         &writer->all.locations.items[track->location].events);
        OTF2_Archive_CloseEvtWriter(writer->archive, track->events);
        gt_vec_release(&track->nested);
    }
    gt_map_release(&writer->requests);
}

static void begin_rank(void *context, const struct gt_rank *rank)
{
    struct writer *writer = context;
    close_tracks(writer);
    writer->rank = (uint32_t)(rank - writer->all.run->ranks.items);
}

/* Readers expect both files of every location, even empty ones. */
static void add_empty_files(struct writer *writer)
{
    OTF2_Archive *archive = writer->archive;
    for (size_t location = 0; location < writer->all.locations.count; location++)
        if (!writer->all.locations.items[location].events)
            OTF2_Archive_CloseEvtWriter(archive, OTF2_Archive_GetEvtWriter(archive, location));
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (size_t location = 0; location < writer->all.locations.count; location++)
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, location));
    OTF2_Archive_CloseDefFiles(archive);
}

bool gt_write_otf2(const struct gt_output *output, void *context, struct gt_error *error)
{
    struct writer writer = { 0 };
    const struct gt_run *run = writer.all.run = context;
    writer.archive = gt_otf2_open(output, error);
    if (!writer.archive)
        return false;
    for (uint32_t rank = 0; rank < run->ranks.count; rank++) {
        gt_map_set(&writer.ranks, run->ranks.items[rank].data.process.rank, rank + 1);
        gt_vec_add(&writer.all.locations,
                   ((struct gt_otf2_location){ .name = "main thread", .rank = rank }));
    }
    OTF2_Archive_OpenEvtFiles(writer.archive);
    uint64_t count = gt_stream(run, run->from_ns, run->to_ns,
                               (struct gt_stream_listener){ .on_rank = begin_rank,
                                                            .on_lane = open_lane,
                                                            .on_begin = put_begin,
                                                            .on_span = put_span,
                                                            .context = &writer });
    close_tracks(&writer);
    add_empty_files(&writer);
    gt_otf2_write_definitions(&writer.all, writer.archive);
    gt_otf2_release_definitions(&writer.all);
    gt_vec_release(&writer.tracks);
    gt_map_release(&writer.ranks);
    return gt_otf2_close(writer.archive, output, error) &&
           gt_count_exported(count - writer.state_count, error);
}
