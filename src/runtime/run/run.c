/* Tells which run a process belongs to. */
#include "runtime/run/run.h"

#include "runtime/os/process.h"

#include <inttypes.h>
#include <stdio.h>

bool lapse_run_id_inherited(char id[LAPSE_RUN_ID_BYTES])
{
    const char *given = lapse_os_setting("LAPSE_RUN");
    if (given)
        snprintf(id, LAPSE_RUN_ID_BYTES, "%s", given);
    return given || lapse_run_job(id, LAPSE_RUN_ID_BYTES);
}

void lapse_run_id_fresh(char id[LAPSE_RUN_ID_BYTES])
{
    snprintf(id, LAPSE_RUN_ID_BYTES, "%016" PRIx64, lapse_os_random());
}

void lapse_run_id_by_ancestry(char id[LAPSE_RUN_ID_BYTES], const char *output)
{
    struct lapse_os_lineage lineage = lapse_os_lineage(0);
    while (lineage.parent_id && lapse_os_started_with(lineage.parent_id, "LAPSE_OUTPUT", output))
        lineage = lapse_os_lineage(lineage.parent_id);
    char boot_id[LAPSE_OS_BOOT_ID_BYTES];
    lapse_os_boot_id(boot_id);
    if (lineage.start_time)
        snprintf(id, LAPSE_RUN_ID_BYTES, "%s:%" PRIu32 ":%" PRIu64, boot_id, lineage.id, lineage.start_time);
    else
        lapse_run_id_fresh(id);
}
