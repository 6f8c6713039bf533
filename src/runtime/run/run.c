/* Tells which run a process belongs to. */
#include "runtime/run/run.h"

#include "runtime/os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool name_run(char id[LAPSE_RUN_ID_BYTES], const char *launcher, const char *job, const char *detail)
{
    if (job)
        snprintf(id, LAPSE_RUN_ID_BYTES, "%s%s%s%s", launcher, job, detail ? ":" : "", detail ? detail : "");
    return job;
}

/* A step of one task may be an interactive shell, in which each program is a run of its own. */
static const char *slurm_job_of_many_tasks(void)
{
    const char *tasks = lapse_os_setting("SLURM_STEP_NUM_TASKS");
    return tasks && strtol(tasks, NULL, 10) > 1 ? lapse_os_setting("SLURM_JOB_ID") : NULL;
}

bool lapse_run_id_inherited(char id[LAPSE_RUN_ID_BYTES])
{
    /* Open MPI 4 reuses its job numbers, but makes a random key for each launch. */
    const char *key = lapse_os_setting("OMPI_MCA_orte_precondition_transports");
    return name_run(id, "", lapse_os_setting("LAPSE_RUN"), NULL) ||
           name_run(id, "pmix:", lapse_os_setting("PMIX_NAMESPACE"), key) ||
           name_run(id, "ompi:", lapse_os_setting("OMPI_MCA_ess_base_jobid"), key) ||
           name_run(id, "pmi:", lapse_os_setting("PMI_JOBID"), lapse_os_setting("PMI_KVSNAME")) ||
           name_run(id, "slurm:", slurm_job_of_many_tasks(), lapse_os_setting("SLURM_STEP_ID"));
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

int64_t lapse_run_rank(void)
{
    static const char *const names[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID" };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *text = lapse_os_setting(names[i]);
        char *end;
        long long rank = text ? strtoll(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT32_MAX && !*end)
            return rank;
    }
    return -1;
}

int lapse_size_parse(const char *text, uint64_t *bytes)
{
    if (*text < '0' || *text > '9')
        return -EINVAL;
    char *unit;
    uint64_t number = strtoull(text, &unit, 10);
    int letter = *unit | 0x20;
    unsigned shift = letter == 'k' ? 10 : letter == 'm' ? 20 : letter == 'g' ? 30 : 0;
    if (shift)
        unit += unit[1] == 'i' ? 2 : 1;
    if (*unit == 'B' || *unit == 'b')
        unit++;
    if (*unit || !number)
        return -EINVAL;
    if (number > (uint64_t)INT64_MAX >> shift)
        return -ERANGE;
    *bytes = number << shift;
    return 0;
}
