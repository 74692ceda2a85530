/* A line on standard error that tells how far a long job has come. Only a terminal gets it. */
#pragma once

/* fraction runs from 0 to 1. A job that is over within half a second shows nothing. */
void gt_show_progress(const char *stage, double fraction);
void gt_end_progress(void);
