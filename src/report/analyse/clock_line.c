/*
 * Any line between the bounds keeps every message in order, but the room between them is wide
 * when one rank is always late: the messages that it receives were sent long before. The middle
 * would then be wrong by half of the very wait that is to be measured. A call that was held up
 * ends just after its message starts, so the line keeps close to the side whose calls were.
 */
#include "report/analyse/clock_line.h"

#include <math.h>

enum {
    SEARCH_STEPS = 80
};

/* Several times what a sound crystal is off by. */
static const double greatest_drift = 500e-6;
/* Over less time than this, the scatter of latencies would pass for drift. */
static const double least_drift_span_ns = 1e9;
/* A call this long was held up by its partner, and not by the network. */
static const double surely_held_ns = 1e6;

struct side {
    const gt_bounds *bounds;
    double sign; /* 1 for floors, -1 for ceilings */
    double first_x;
    double last_x;
};

struct sides {
    struct side floors;
    struct side ceilings;
};

static struct side make_side(const gt_bounds *bounds, double sign)
{
    struct side side = { bounds, sign, INFINITY, -INFINITY };
    GT_EACH (bound, bounds) {
        side.first_x = fmin(side.first_x, bound->x);
        side.last_x = fmax(side.last_x, bound->x);
    }
    return side;
}

/* The bound that a line of this drift meets first, with y as the shift at which it does. */
static struct gt_bound binding(const struct side *side, double drift)
{
    struct gt_bound nearest = { .y = -side->sign * INFINITY };
    GT_EACH (bound, side->bounds)
        if (side->sign * (bound->y - drift * bound->x - nearest.y) > 0)
            nearest = (struct gt_bound){ bound->x, bound->y - drift * bound->x, bound->held_ns };
    return nearest;
}

/* Negative where no shift satisfies every message. */
static double room_at(const void *context, double drift)
{
    const struct sides *sides = context;
    return binding(&sides->ceilings, drift).y - binding(&sides->floors, drift).y;
}

/* Greatest for the line that lies along the side, as seen from the middle of its time. */
static double closeness_at(const void *context, double drift)
{
    const struct side *side = context;
    return -side->sign * (binding(side, drift).y + drift * (side->first_x + side->last_x) / 2);
}

/* Both of the functions above are concave. */
static double best_drift(double (*score)(const void *, double), const void *context)
{
    double low = -greatest_drift;
    double high = greatest_drift;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double third = (high - low) / 3;
        if (score(context, low + third) < score(context, high - third))
            low += third;
        else
            high -= third;
    }
    return low;
}

static double drift_along(const struct side *side)
{
    double drift =
        side->last_x - side->first_x >= least_drift_span_ns ? best_drift(closeness_at, side) : 0;
    return fabs(drift) < 0.99 * greatest_drift ? drift : 0;
}

/* The furthest drift from possible towards limit that still satisfies every message. */
static double edge_of_possible(const struct sides *sides, double possible, double limit)
{
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double middle = (possible + limit) / 2;
        *(room_at(sides, middle) >= 0 ? &possible : &limit) = middle;
    }
    return possible;
}

/* How far from the floors towards the ceilings the truth is likely to be, from 0 to 1. */
static double lean(const struct sides *sides, double drift)
{
    double floor_ns = binding(&sides->floors, drift).held_ns + 1;
    double ceiling_ns = binding(&sides->ceilings, drift).held_ns + 1;
    return ceiling_ns / (floor_ns + ceiling_ns);
}

static void fit_between(const struct sides *sides, struct gt_clock *clock)
{
    double roomiest = best_drift(room_at, sides);
    double slowest = edge_of_possible(sides, roomiest, -greatest_drift);
    double fastest = edge_of_possible(sides, roomiest, greatest_drift);
    double share = lean(sides, fmin(fmax(0, slowest), fastest));
    double likeliest =
        (1 - share) * drift_along(&sides->floors) + share * drift_along(&sides->ceilings);
    /* At either edge there is no room left for the time that a message takes. */
    double margin = (fastest - slowest) / 10;
    clock->drift = fmin(fmax(likeliest, slowest + margin), fastest - margin);

    double room = room_at(sides, clock->drift);
    double span = fmax(sides->floors.last_x, sides->ceilings.last_x) -
                  fmin(sides->floors.first_x, sides->ceilings.first_x);
    share = room > 0 ? fmin(fmax(lean(sides, clock->drift), 0.001), 0.999) : 0.5;
    clock->shift_ns = binding(&sides->floors, clock->drift).y + share * room;
    clock->uncertainty_ns = fabs(room) * fmax(share, 1 - share) + (fastest - slowest) * span / 2;
    clock->method = GT_CLOCK_BY_MESSAGES;
}

static void fit_along(const struct side *side, struct gt_clock *clock)
{
    const double least_latency_ns = 100;
    double drift = drift_along(side);
    bool was_held = binding(side, drift).held_ns >= surely_held_ns;
    if (was_held)
        clock->drift = drift;
    double limit = binding(side, clock->drift).y + side->sign * least_latency_ns;
    if (was_held || side->sign * (limit - clock->shift_ns) > 0)
        clock->shift_ns = limit;
    clock->method = GT_CLOCK_BY_ONE_WAY_MESSAGES;
}

void gt_fit_line(const gt_bounds *floors, const gt_bounds *ceilings, struct gt_clock *clock)
{
    struct sides sides = { make_side(floors, 1), make_side(ceilings, -1) };
    if (floors->count && ceilings->count)
        fit_between(&sides, clock);
    else
        fit_along(floors->count ? &sides.floors : &sides.ceilings, clock);
}
