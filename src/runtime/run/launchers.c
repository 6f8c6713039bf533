/* A row for each launcher, and how its jobs are told apart. */
#include "runtime/run/launchers.h"

#include "format/compiler.h"
#include "runtime/os/file.h"
#include "runtime/os/process.h"
#include "runtime/os/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ANCESTORS = 64 };

struct job_id {
    char *text;
    size_t capacity;
};

static bool name_job(struct job_id id, const char *launcher, const char *job, const char *detail)
{
    if (job)
        snprintf(id.text, id.capacity, "%s:%s%s%s", launcher, job, detail ? ":" : "", detail ? detail : "");
    return job;
}

/* -1 unless it is set to a whole number. */
static int64_t number_in(const char *variable)
{
    const char *text = lapse_os_setting(variable);
    char *end;
    long long number = text ? strtoll(text, &end, 10) : -1;
    return number >= 0 && number <= INT32_MAX && !*end ? number : -1;
}

static bool starts_with(const char *text, const char *prefix)
{
    return text && prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool had_our_value(uint32_t process_id, const char *variable)
{
    const char *value = lapse_os_setting(variable);
    return process_id && value && lapse_os_started_with(process_id, variable, value);
}

/* The eldest of the process and those of its ancestors that were all given our value of the variable. Its parent gave
 * it. `*steps` counts the generations up to it. */
static struct lapse_os_lineage first_given(const char *variable, unsigned *steps)
{
    struct lapse_os_lineage first = lapse_os_lineage(0);
    for (*steps = 0; *steps < MOST_ANCESTORS && had_our_value(first.parent_id, variable); ++*steps)
        first = lapse_os_lineage(first.parent_id);
    return first;
}

/* A job whose ranks are all on this host is named by the process that started them. */
static bool name_by_process(struct job_id id, struct lapse_os_lineage launcher)
{
    char boot_id[LAPSE_OS_BOOT_ID_BYTES];
    lapse_os_boot_id(boot_id);
    snprintf(id.text, id.capacity, "launch:%s:%" PRIu32 ":%" PRIu64, boot_id, launcher.id, launcher.start_time);
    return launcher.start_time;
}

static bool is_on_one_host(const char *size, const char *local_size)
{
    return number_in(size) > 0 && number_in(size) == number_in(local_size);
}

/* `srun --pty` gives its first task a terminal, and that is as a rule a shell, in which each program is a run of its
 * own. The steps that the shell starts inherit the variable that says so, but not the terminal. */
static bool is_in_slurm_shell(void)
{
    if (!lapse_os_setting("SLURM_PTY_PORT") || number_in("SLURM_PROCID") != 0)
        return false;
    int64_t task = number_in("SLURM_TASK_PID");
    if (task <= 0 || task == lapse_os_process_id())
        return task <= 0;
    return !had_our_value((uint32_t)task, "SLURM_TASK_PID") || lapse_os_has_terminal();
}

/* A step of one task is like any other command, of which a script may record several. */
static bool name_slurm_job(struct job_id id)
{
    return number_in("SLURM_STEP_NUM_TASKS") > 1 && !is_in_slurm_shell() &&
           name_job(id, "slurm", lapse_os_setting("SLURM_JOB_ID"), lapse_os_setting("SLURM_STEP_ID"));
}

/* Slurm gives PMI's variables to every step, even a shell. Those of its own say no more than its other ones. */
static bool name_pmix_job(struct job_id id)
{
    /* Open MPI 4 reuses its job numbers, but makes a random key for each launch. */
    const char *key = lapse_os_setting("OMPI_MCA_orte_precondition_transports");
    const char *space = lapse_os_setting("PMIX_NAMESPACE");
    if (starts_with(space, "slurm.") && lapse_os_setting("SLURM_STEP_NUM_TASKS"))
        return false;
    return name_job(id, "pmix", space, key) || name_job(id, "ompi", lapse_os_setting("OMPI_MCA_ess_base_jobid"), key);
}

/* The value of a flag in a process's command line, in `room`; or NULL. */
static const char *flag_of(uint32_t process_id, const char *flag, char *room, size_t capacity)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/cmdline", process_id);
    const char *end = room + lapse_os_read_text(path, room, capacity);
    for (const char *word = room, *next; word < end; word = next)
        if ((next = word + strlen(word) + 1) < end && strcmp(word, flag) == 0)
            return next;
    return NULL;
}

/* MPICH's launcher, Hydra, gives no job id. The proxy that it starts on each host has its address as an argument. */
static bool name_hydra_job(struct job_id id)
{
    bool is_local = is_on_one_host("PMI_SIZE", "MPI_LOCALNRANKS");
    struct lapse_os_lineage ancestor = lapse_os_lineage(0);
    for (unsigned steps = 0; steps < MOST_ANCESTORS && ancestor.parent_id; steps++) {
        ancestor = lapse_os_lineage(ancestor.parent_id);
        char room[512];
        const char *address = flag_of(ancestor.id, "--control-port", room, sizeof room);
        if (address || !had_our_value(ancestor.id, "PMI_RANK"))
            return is_local ? name_by_process(id, ancestor) : name_job(id, "hydra", address, NULL);
    }
    return false;
}

static bool name_pmi_job(struct job_id id)
{
    const char *job = lapse_os_setting("PMI_JOBID");
    bool is_slurms = starts_with(job, lapse_os_setting("SLURM_JOB_ID")) && lapse_os_setting("SLURM_STEP_NUM_TASKS");
    return (lapse_os_setting("MPI_LOCALNRANKS") && name_hydra_job(id)) ||
           (!is_slurms && name_job(id, "pmi", job, lapse_os_setting("PMI_KVSNAME")));
}

/* Its run id is "none" unless the user gives one, and is then often the same from launch to launch. */
static bool name_torchrun_job(struct job_id id)
{
    const char *run = lapse_os_setting("TORCHELASTIC_RUN_ID"), *host = lapse_os_setting("MASTER_ADDR");
    const char *port = lapse_os_setting("MASTER_PORT");
    if (run && is_on_one_host("WORLD_SIZE", "LOCAL_WORLD_SIZE")) {
        uint32_t agent = first_given("RANK", &(unsigned){ 0 }).parent_id;
        return agent && name_by_process(id, lapse_os_lineage(agent));
    }
    return run && host && port && snprintf(id.text, id.capacity, "torchrun:%s:%s:%s", port, run, host) > 0;
}

/* Where ancestors can't tell which is the innermost, it is the first of these. */
static const struct launcher {
    const char *rank;
    const char *witness; /* a variable that must be set too, or NULL */
    bool (*name_job)(struct job_id id);
    bool runs_on_each_host; /* so a launcher around it knows better where the job ends */
} launchers[] = {
    { "RANK", "WORLD_SIZE", name_torchrun_job, true }, { "OMPI_COMM_WORLD_RANK", NULL, name_pmix_job, false },
    { "PMIX_RANK", NULL, name_pmix_job, false },       { "PMI_RANK", NULL, name_pmi_job, false },
    { "SLURM_PROCID", NULL, name_slurm_job, false },
};

/* srun hands its whole environment to a daemon, so an outer launcher's variables seem to come from there too. If they
 * begin at Slurm's task, Slurm is therefore the nearer. */
static unsigned distance_of(const struct launcher *launcher)
{
    unsigned steps;
    uint32_t first = first_given(launcher->rank, &steps).id;
    bool is_slurms_task = launcher->name_job == name_slurm_job && first == number_in("SLURM_TASK_PID");
    return 2 * steps + !is_slurms_task;
}

/* Lists those that gave the process a rank, innermost first, and returns how many they are. */
static size_t find_launchers(const struct launcher *found[LAPSE_COUNT(launchers)])
{
    size_t count = 0;
    for (const struct launcher *each = launchers; each < launchers + LAPSE_COUNT(launchers); each++)
        if (number_in(each->rank) >= 0 && (!each->witness || lapse_os_setting(each->witness)))
            found[count++] = each;
    unsigned steps[LAPSE_COUNT(launchers)];
    for (size_t i = 0; count > 1 && i < count; i++) {
        const struct launcher *launcher = found[i];
        unsigned distance = distance_of(launcher);
        size_t at = i;
        for (; at && steps[at - 1] > distance; at--) {
            steps[at] = steps[at - 1];
            found[at] = found[at - 1];
        }
        steps[at] = distance;
        found[at] = launcher;
    }
    return count;
}

int64_t lapse_run_rank(void)
{
    const struct launcher *found[LAPSE_COUNT(launchers)];
    return find_launchers(found) ? number_in(found[0]->rank) : -1;
}

bool lapse_run_job(char *id, size_t capacity)
{
    const struct launcher *found[LAPSE_COUNT(launchers)];
    size_t count = find_launchers(found);
    struct job_id job = { id, capacity };
    for (int is_last_resort = 0; is_last_resort < 2; is_last_resort++)
        for (size_t i = 0; i < count; i++)
            if (found[i]->runs_on_each_host == is_last_resort && found[i]->name_job(job))
                return true;
    return !count && (name_pmix_job(job) || name_pmi_job(job) || name_slurm_job(job));
}
