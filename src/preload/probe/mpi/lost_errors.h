/*
 * Open MPI 5's MPI_Waitall lets a failed request pass, such as a truncated receive, but only if
 * the statuses are ignored. Ours stand in for those, and would turn that into a fatal error.
 */
#pragma once

/* Once MPI is known. Does nothing for any other MPI. */
void gt_keep_errors_of_waitall_as_they_are(void);
