/* What Open MPI, MPICH, Slurm, torchrun and other users of PMI or PMIx tell the processes that they start.
 *
 * One launcher may run inside another, and a process then has the variables of both. The innermost counts: that is the
 * one whose rank variable the fewest of the process's ancestors had too. */
#ifndef LAPSE_RUN_LAUNCHERS_H
#define LAPSE_RUN_LAUNCHERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The process's rank, or -1. */
int64_t lapse_run_rank(void);

/* Writes an id that all ranks of this launch share, and no other launch has. Returns false if there is none. */
bool lapse_run_job(char *id, size_t capacity);

#endif
