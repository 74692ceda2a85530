/*
 * Fits each clock's offset and drift from the program's own messages: a receive ends after its
 * send starts, and nobody leaves a barrier before all have entered.
 */
#pragma once

#include "report/analyse/run.h"

/* The clocks' present shifts stand where the messages say nothing against them. */
void gt_fit_clocks(struct gt_run *run);
