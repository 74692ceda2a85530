/* What the parts of the stream share while they read one rank. */
#pragma once

#include "report/analyse/kept.h"
#include "report/export/stream/stream.h"

struct gt_span_name {
    const char *text;
    uint32_t id;
};

struct gt_source {
    const struct gt_run *run;
    struct gt_stream_listener listener;
    uint64_t from_ns;
    uint64_t to_ns;
    uint64_t span_count;
    uint32_t lane_count;
    struct gt_map lanes;
    struct gt_map name_ids; /* each plus one */
    const struct gt_rank *rank;
    gt_kept_windows windows; /* where the rank has a timeline, within from_ns and to_ns */
    GT_VEC(struct gt_span_name) path_names;
};

/* Makes the lane on first use. layer tells apart the lanes of one stream's overlapping work. */
struct gt_span_lane *gt_source_lane(struct gt_source *source, struct gt_span_lane wanted,
                                    uint32_t layer);
/* Gives the lane its id and tells the listener, once. So a window has no empty lanes. */
void gt_source_announce(struct gt_source *source, struct gt_span_lane *lane);
/* text is a gt_string. */
struct gt_span_name gt_source_name(struct gt_source *source, const char *text);
/* From the rank's time to the run's. */
uint64_t gt_source_time(const struct gt_source *source, uint64_t rank_ns);
/* A span with the event's times, path and details. */
struct gt_span gt_source_span(struct gt_source *source, const struct gt_event *event,
                              struct gt_span_lane *lane);
/* The first of the rank's windows that ends after ns, or NULL. */
const struct gt_kept_window *gt_source_window(const struct gt_source *source, uint64_t ns);
bool gt_source_shows(const struct gt_source *source, uint64_t ns);
/* Cuts the span to the windows. Returns whether any of it is there. */
bool gt_source_clip(const struct gt_source *source, struct gt_span *span);
/* Passes on the part of the span that is in the window. */
void gt_source_emit(struct gt_source *source, struct gt_span *span);
