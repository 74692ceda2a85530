#include "report/analyse/clock_fit.h"

#include "report/analyse/clocks.h"
#include "report/analyse/match/match.h"

#include <math.h>

enum {
    POINTS_BEFORE_PRUNING = 64,
    SEARCH_STEPS = 80,
    REFINING_ROUNDS = 8,
};

/* Ten times what a sound crystal is off by. */
static const double greatest_drift = 1e-3;

struct point {
    double x;
    double y;
};

typedef GT_VEC(struct point) points;

/* What one clock's causes and another's effects show: x is the cause's time, y the effect's less x.
 */
struct link {
    size_t from;
    size_t to;
    points delays;
    size_t pruned_count;
};

struct node {
    GT_VEC(size_t) links;
    bool is_placed;
    bool is_anchor; /* the clocks that are linked to it are fitted to it */
};

struct fitter {
    struct gt_run *run;
    GT_VEC(struct link) links;
    GT_VEC(struct node) nodes;
    struct gt_map link_places;
    points floors; /* for the clock being fitted: at time x, its correction is at least y */
    points ceilings;
};

static int left_to_right(const void *left, const void *right)
{
    const struct point *a = left;
    const struct point *b = right;
    return a->x != b->x ? GT_COMPARE(a->x, b->x) : GT_COMPARE(a->y, b->y);
}

/* Only the lower convex hull of the delays can bind a straight line. */
static void prune(struct link *link)
{
    struct point *kept = link->delays.items;
    size_t count = 0;
    gt_vec_sort(&link->delays, left_to_right);
    GT_EACH (point, &link->delays) {
        while (count >= 2 &&
               (kept[count - 1].x - kept[count - 2].x) * (point->y - kept[count - 2].y) <=
                   (kept[count - 1].y - kept[count - 2].y) * (point->x - kept[count - 2].x))
            count--;
        kept[count++] = *point;
    }
    link->pruned_count = link->delays.count = count;
}

static struct link *link_between(struct fitter *fitter, size_t from, size_t to)
{
    uint64_t key = (uint64_t)from << 32 | to;
    if (!gt_map_get(&fitter->link_places, key)) {
        gt_vec_add(&fitter->nodes.items[from].links, fitter->links.count);
        gt_vec_add(&fitter->nodes.items[to].links, fitter->links.count);
        gt_vec_add(&fitter->links, ((struct link){ .from = from, .to = to }));
        gt_map_set(&fitter->link_places, key, fitter->links.count);
    }
    return &fitter->links.items[gt_map_get(&fitter->link_places, key) - 1];
}

static void note_order(void *context, struct gt_moment cause, struct gt_moment effect)
{
    struct fitter *fitter = context;
    const struct gt_rank *from = &fitter->run->ranks.items[cause.rank];
    const struct gt_rank *to = &fitter->run->ranks.items[effect.rank];
    if (from->clock == to->clock)
        return;
    struct link *link = link_between(fitter, from->clock, to->clock);
    double cause_ns = from->start_ns + (double)cause.ns;
    gt_vec_add(&link->delays,
               ((struct point){ cause_ns, to->start_ns + (double)effect.ns - cause_ns }));
    if (link->delays.count > 2 * link->pruned_count + POINTS_BEFORE_PRUNING)
        prune(link);
}

static void gather_bounds(struct fitter *fitter, size_t clock)
{
    const struct gt_clock *clocks = fitter->run->clocks.items;
    fitter->floors.count = fitter->ceilings.count = 0;
    GT_EACH (place, &fitter->nodes.items[clock].links) {
        const struct link *link = &fitter->links.items[*place];
        size_t other = link->from == clock ? link->to : link->from;
        if (!fitter->nodes.items[other].is_placed)
            continue;
        GT_EACH (delay, &link->delays) {
            double own_ns = link->from == clock ? delay->x : delay->x + delay->y;
            double other_ns = link->from == clock ? delay->x + delay->y : delay->x;
            gt_vec_add(
                link->from == clock ? &fitter->ceilings : &fitter->floors,
                ((struct point){ own_ns, gt_on_run_axis(&clocks[other], other_ns) - own_ns }));
        }
    }
}

/* The shifts that are possible at one drift. */
struct span {
    double least;
    double most;
};

static struct span shifts_at(const struct fitter *fitter, double drift)
{
    struct span span = { -INFINITY, INFINITY };
    GT_EACH (point, &fitter->floors)
        span.least = fmax(span.least, point->y - drift * point->x);
    GT_EACH (point, &fitter->ceilings)
        span.most = fmin(span.most, point->y - drift * point->x);
    return span;
}

/* Concave in the drift, and negative where no shift satisfies every message. */
static double room_at(const struct fitter *fitter, double drift)
{
    struct span span = shifts_at(fitter, drift);
    return span.most - span.least;
}

static double roomiest_drift(const struct fitter *fitter)
{
    double low = -greatest_drift;
    double high = greatest_drift;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double third = (high - low) / 3;
        if (room_at(fitter, low + third) < room_at(fitter, high - third))
            low += third;
        else
            high -= third;
    }
    return low;
}

/* The furthest drift from possible towards limit that still satisfies every message. */
static double edge_of_possible(const struct fitter *fitter, double possible, double limit)
{
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double middle = (possible + limit) / 2;
        *(room_at(fitter, middle) >= 0 ? &possible : &limit) = middle;
    }
    return possible;
}

static double time_covered(const struct fitter *fitter)
{
    double first = INFINITY;
    double last = -INFINITY;
    const points *sides[] = { &fitter->floors, &fitter->ceilings };
    for (size_t side = 0; side < GT_COUNT(sides); side++) {
        GT_EACH (point, sides[side]) {
            first = fmin(first, point->x);
            last = fmax(last, point->x);
        }
    }
    return last - first;
}

static void fit_between_bounds(const struct fitter *fitter, struct gt_clock *clock)
{
    double best = roomiest_drift(fitter);
    double slowest = edge_of_possible(fitter, best, -greatest_drift);
    double fastest = edge_of_possible(fitter, best, greatest_drift);
    /* A few messages close together allow almost any drift, and then the least is likeliest. */
    bool is_pinned = slowest > -0.99 * greatest_drift && fastest < 0.99 * greatest_drift;
    clock->drift = room_at(fitter, 0) >= 0 ? 0 : is_pinned ? best : slowest > 0 ? slowest : fastest;
    struct span span = shifts_at(fitter, clock->drift);
    clock->shift_ns = (span.least + span.most) / 2;
    clock->uncertainty_ns =
        fabs(span.most - span.least) / 2 + (fastest - slowest) / 2 * time_covered(fitter) / 2;
}

static void fit(struct fitter *fitter, size_t index)
{
    struct gt_clock *clock = &fitter->run->clocks.items[index];
    gather_bounds(fitter, index);
    fitter->nodes.items[index].is_placed = true;
    if (fitter->floors.count && fitter->ceilings.count) {
        fit_between_bounds(fitter, clock);
        clock->method = GT_CLOCK_BY_MESSAGES;
        return;
    }
    struct span span = shifts_at(fitter, clock->drift);
    clock->shift_ns = fmin(fmax(clock->shift_ns, span.least), span.most);
    clock->method = GT_CLOCK_BY_ONE_WAY_MESSAGES;
}

/* Breadth first, each clock against those that have been placed. */
static void place_from(struct fitter *fitter, size_t anchor)
{
    GT_VEC(size_t) queue = { 0 };
    fitter->nodes.items[anchor].is_placed = fitter->nodes.items[anchor].is_anchor = true;
    gt_vec_add(&queue, anchor);
    for (size_t next = 0; next < queue.count; next++) {
        size_t clock = queue.items[next];
        GT_EACH (place, &fitter->nodes.items[clock].links) {
            const struct link *link = &fitter->links.items[*place];
            size_t other = link->from == clock ? link->to : link->from;
            if (!fitter->nodes.items[other].is_placed) {
                fit(fitter, other);
                gt_vec_add(&queue, other);
            }
        }
    }
    gt_vec_release(&queue);
}

void gt_fit_clocks(struct gt_run *run)
{
    struct fitter fitter = { .run = run };
    gt_vec_resize(&fitter.nodes, run->clocks.count);
    gt_match(run, (struct gt_match_listener){ .on_order = note_order, .context = &fitter });
    GT_EACH (link, &fitter.links)
        prune(link);
    for (size_t clock = 0; clock < run->clocks.count; clock++)
        if (!fitter.nodes.items[clock].is_placed)
            place_from(&fitter, clock);
    for (int round = 0; round < REFINING_ROUNDS && run->clocks.count > 2; round++)
        for (size_t clock = 0; clock < run->clocks.count; clock++)
            if (!fitter.nodes.items[clock].is_anchor)
                fit(&fitter, clock);

    GT_EACH (link, &fitter.links)
        gt_vec_release(&link->delays);
    GT_EACH (node, &fitter.nodes)
        gt_vec_release(&node->links);
    gt_vec_release(&fitter.links);
    gt_vec_release(&fitter.nodes);
    gt_vec_release(&fitter.floors);
    gt_vec_release(&fitter.ceilings);
    gt_map_release(&fitter.link_places);
}
