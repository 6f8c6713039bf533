/* Which run a process belongs to. A run is a command and all that it starts, or the ranks of one job.
 *
 * The environment carries a recording to the processes of a run:
 *   LAPSE_OUTPUT           the path
 *   LAPSE_RUN              the run id
 *   LAPSE_RING             a size, as format/units.h reads it
 *   LAPSE_CAPTURE_RANGE    NAME or NAME@DOMAIN
 *   LAPSE_DOMAINS          the only domains to record; LAPSE_EXCLUDE_DOMAINS, those to leave out. Commas separate
 *                          them, a backslash quotes the next byte, and `default` is the global domain
 *   LAPSE_EXCLUDE_NAMES    patterns of the names to leave out, in a list of the same form
 *   LAPSE_MIN_DURATION     a time, likewise
 *   LAPSE_CLOCK            `monotonic`, to leave the processor's counter alone
 *   LAPSE_NO_USAGE         anything but 0, to take no readings of CPU time
 *   LAPSE_QUEUE            the file, in the trace's folder, through which to hand full chunks to `lapse record` */
#ifndef LAPSE_RUN_RUN_H
#define LAPSE_RUN_RUN_H

#include "runtime/run/launchers.h"

/* Names a file that the library of `lapse record --openusd` makes when it finds OpenUSD. */
#define LAPSE_OPENUSD_FOUND_VARIABLE "LAPSE_OPENUSD_FOUND"

enum { LAPSE_RUN_ID_BYTES = 128 };

/* Copies LAPSE_RUN, or else an id for the launcher's job (see launchers.h). Returns false if there is neither. */
bool lapse_run_id_inherited(char id[LAPSE_RUN_ID_BYTES]);

/* Makes up an id that no other run has. */
void lapse_run_id_fresh(char id[LAPSE_RUN_ID_BYTES]);

/* The id of a process that found LAPSE_OUTPUT set to `output`, and inherited no id. It names the topmost ancestor that
 * started with that setting, so the programs of one script share it. */
void lapse_run_id_by_ancestry(char id[LAPSE_RUN_ID_BYTES], const char *output);

#endif
