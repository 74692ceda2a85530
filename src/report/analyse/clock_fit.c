#include "report/analyse/clock_fit.h"

#include "report/analyse/clock_line.h"
#include "report/analyse/clocks.h"
#include "report/analyse/match/match.h"

#include <math.h>

enum {
    POINTS_BEFORE_PRUNING = 64,
    REFINING_ROUNDS = 8,
};

static const double latency_scatter_ns = 20e3;

/*
 * What one clock's causes and another's effects show: x is the cause's time, y the effect's less
 * x.
 */
struct link {
    size_t from;
    size_t to;
    gt_bounds delays;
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
    gt_bounds floors; /* of the clock being fitted */
    gt_bounds ceilings;
};

static int left_to_right(const void *left, const void *right)
{
    const struct gt_bound *a = left;
    const struct gt_bound *b = right;
    return a->x != b->x ? GT_COMPARE(a->x, b->x) : GT_COMPARE(a->y, b->y);
}

/* How far middle lies above the line from left to right. */
static double height_over(const struct gt_bound *left, const struct gt_bound *middle,
                          const struct gt_bound *right)
{
    double along = right->x > left->x ? (middle->x - left->x) / (right->x - left->x) : 0;
    return middle->y - left->y - along * (right->y - left->y);
}

/*
 * Only the lower convex hull of the delays can bind a straight line. A point that lies almost on
 * it leaves behind what it knew: that calls were held up this close to the bound.
 */
static void prune(struct link *link)
{
    struct gt_bound *kept = link->delays.items;
    size_t count = 0;
    gt_vec_sort(&link->delays, left_to_right);
    GT_EACH (point, &link->delays) {
        for (; count >= 2; count--) {
            double height = height_over(&kept[count - 2], &kept[count - 1], point);
            if (height < 0)
                break;
            if (height < latency_scatter_ns) {
                point->held_ns = fmax(point->held_ns, kept[count - 1].held_ns);
                kept[count - 2].held_ns = fmax(kept[count - 2].held_ns, kept[count - 1].held_ns);
            }
        }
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

static void note_order(void *context, struct gt_moment cause, struct gt_moment effect,
                       uint64_t held_ns)
{
    struct fitter *fitter = context;
    const struct gt_rank *from = &fitter->run->ranks.items[cause.rank];
    const struct gt_rank *to = &fitter->run->ranks.items[effect.rank];
    if (from->clock == to->clock)
        return;
    struct link *link = link_between(fitter, from->clock, to->clock);
    double cause_ns = from->start_ns + (double)cause.ns;
    gt_vec_add(&link->delays,
               ((struct gt_bound){ cause_ns, to->start_ns + (double)effect.ns - cause_ns,
                                   (double)held_ns }));
    if (link->delays.count > 2 * link->pruned_count + POINTS_BEFORE_PRUNING)
        prune(link);
}

/* A cause on this clock sets it a ceiling, and an effect a floor. */
static void add_bounds(gt_bounds *bounds, const struct link *link, bool holds_causes,
                       const struct gt_clock *other)
{
    GT_EACH (delay, &link->delays) {
        double own_ns = delay->x + (holds_causes ? 0 : delay->y);
        double other_ns = delay->x + (holds_causes ? delay->y : 0);
        struct gt_bound bound = { own_ns, gt_on_run_axis(other, other_ns) - own_ns,
                                  delay->held_ns };
        gt_vec_add(bounds, bound);
    }
}

static void gather_bounds(struct fitter *fitter, size_t clock)
{
    fitter->floors.count = fitter->ceilings.count = 0;
    GT_EACH (place, &fitter->nodes.items[clock].links) {
        const struct link *link = &fitter->links.items[*place];
        bool holds_causes = link->from == clock;
        size_t other = holds_causes ? link->to : link->from;
        if (fitter->nodes.items[other].is_placed)
            add_bounds(holds_causes ? &fitter->ceilings : &fitter->floors, link, holds_causes,
                       &fitter->run->clocks.items[other]);
    }
}

static void fit(struct fitter *fitter, size_t index)
{
    gather_bounds(fitter, index);
    fitter->nodes.items[index].is_placed = true;
    gt_fit_line(&fitter->floors, &fitter->ceilings, &fitter->run->clocks.items[index]);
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
    gt_match(run, (struct gt_match_listener){ .on_order = note_order,
                                              .wants_only_other_clocks = true,
                                              .context = &fitter });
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
