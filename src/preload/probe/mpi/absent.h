/*
 * We export the procedures of MPI 4 and later whether or not the program's MPI has them. Programs
 * such as mpi4py test for them through weak references, and must get the true answer.
 */
#pragma once

/* Makes those that MPI lacks undefined again, once, for loaded code and for code to come. */
void gt_mpi_hide_absent(void);
