/* Turns a change to the program into a factor for each path of a scenario. */
#pragma once

#include "report/analyse/predict/simulation.h"

/* Whether mending this kind of finding has a model, which has been checked against real fixes. */
bool gt_can_predict(const struct gt_finding *finding);
void gt_plan_fix(struct gt_simulation *simulation, int scenario, const struct gt_finding *finding);
/* Fails if the run has nothing by that name. */
bool gt_plan_what_if(struct gt_simulation *simulation, int scenario,
                     const struct gt_what_if *what_if, struct gt_error *error);
/* A path's time that a factor applies to, by the totals: not its waiting, but what was hidden. */
uint64_t gt_work_in(const struct gt_rank *rank, size_t path);
