/*
 * The code that reads arguments, once for each kind of procedure. A before function may replace
 * an argument. An after function fills in the call's event. Except for completions, it runs only if
 * the call succeeded, since after an error any argument may be junk.
 */
#pragma once

#include "preload/probe/mpi/procedure.h"

/* Whether MPI is initialised and known. Before that, calls are timed but not looked into. */
extern _Atomic bool gt_mpi_is_open;
/*
 * For a call made while MPI is not open: the first makes the process a rank. Returns false if
 * the call is to be forwarded untouched, as for an MPI that we do not know. Keeps errno.
 */
bool gt_mpi_prepare(const struct gt_mpi_procedure *procedure);

void gt_before_init(struct gt_mpi_call *call);
void gt_after_init(struct gt_mpi_call *call);
void gt_before_finalize(struct gt_mpi_call *call);

void gt_before_point_to_point(struct gt_mpi_call *call);
void gt_after_point_to_point(struct gt_mpi_call *call);
void gt_after_send(struct gt_mpi_call *call);
void gt_after_poll(struct gt_mpi_call *call);
void gt_after_probe(struct gt_mpi_call *call);

void gt_before_request_call(struct gt_mpi_call *call);
void gt_after_complete(struct gt_mpi_call *call);
void gt_after_start(struct gt_mpi_call *call);
void gt_after_free_request(struct gt_mpi_call *call);
void gt_before_unrecorded_free_request(const struct gt_mpi_call *call);

void gt_after_collective(struct gt_mpi_call *call);
void gt_after_new_comm(struct gt_mpi_call *call);
void gt_before_free_comm(struct gt_mpi_call *call);

void gt_after_one_sided(struct gt_mpi_call *call);
void gt_before_file(struct gt_mpi_call *call);
void gt_after_file(struct gt_mpi_call *call);
