#include "tool/cli/record/sampling.h"

#include "format/units.h"
#include "runtime/run/run.h"
#include "tool/cli/record/launch.h"
#include "tool/output/text.h"
#include "tool/sample/perf/events.h"
#include "tool/sample/sampler.h"
#include "tool/sample/timer/timers.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    USUAL_RATE = 997, /* a prime, so as not to fall into step with work that repeats each millisecond */
    HIGHEST_RATE = 10000,
    NS_PER_SECOND = 1000000000,
    LOOKING_PERIOD_NS = 50000000, /* at whether an attached process has ended */
};

static bool read_period(const struct call *call, uint64_t *period_ns)
{
    int64_t rate = USUAL_RATE;
    if (*call_value(call, "sample", "") && !call_integer(call, "sample", 1, HIGHEST_RATE, &rate))
        return false;
    if (!LAPSE_OS_CAN_SAMPLE)
        return !complain("Lapse takes samples only on x86-64 and 64-bit Arm.");
    *period_ns = NS_PER_SECOND / (uint64_t)rate;
    return true;
}

bool sampling_read(struct sampling *sampling, const struct call *call)
{
    *sampling = (struct sampling){ 0 };
    const char *program = *call_operands(call, NULL);
    if (call_has(call, "duration"))
        return !complain("--duration goes with --pid.\nTo end a command after a time, run it under timeout(1).");
    if (!call_has(call, "sample"))
        return true;
    if (program && g_ascii_string_to_unsigned(program, 10, 0, G_MAXUINT64, NULL, NULL))
        return !complain("a rate is joined to its flag: --sample=%s", program);
    return read_period(call, &sampling->period_ns);
}

static uint64_t children_cpu_ns(void)
{
    struct rusage usage = { 0 };
    getrusage(RUSAGE_CHILDREN, &usage);
    return (uint64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (uint64_t)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

static struct sample_writer *writer_for(const struct sample_source *source, const char *note,
                                        const struct run_folder *folder, uint64_t ring_bytes, bool awaits_capture)
{
    struct sampling_method method = { source->name, source->period_ns, note, awaits_capture };
    return sample_writer_new(folder->path, folder->run_id, &method, ring_bytes);
}

/* Returns a sentence that says what is done and why, or NULL after complaining that nothing can be. */
static char *fall_back_on_timers(struct sampling *sampling, char ***environment, const char *obstacle)
{
    g_autofree char *next_obstacle = NULL;
    sampling->source = timers_open(sampling->period_ns, environment, &next_obstacle);
    if (!sampling->source) {
        complain("no samples will be taken: %s, and %s.\nAll else is recorded.", obstacle, next_obstacle);
        return NULL;
    }
    sampling->uses_timers = true;
    *environment = launch_preload(*environment, LAPSE_SAMPLE_LIBRARY, "samples");
    double rate = (double)NS_PER_SECOND / (double)sampling->source->period_ns;
    double wanted_rate = (double)NS_PER_SECOND / (double)sampling->period_ns;
    g_autofree char *cost = rate < wanted_rate ? g_strdup_printf(" instead of %.0f", wanted_rate) : g_strdup("");
    return g_strdup_printf("sampling with timers in the program, %.0f times a second%s: %s.", rate, cost, obstacle);
}

char **sampling_start(struct sampling *sampling, char **environment, const struct run_folder *folder)
{
    if (!sampling->period_ns)
        return environment;
    const char *ring = g_environ_getenv(environment, "LAPSE_RING");
    const char *range = g_environ_getenv(environment, "LAPSE_CAPTURE_RANGE");
    bool awaits_capture = range && *range;
    uint64_t ring_bytes = 0;
    if (ring)
        lapse_size_parse(ring, &ring_bytes);
    g_autofree char *obstacle = NULL;
    sampling->source = perf_events_open(0, sampling->period_ns, &obstacle);
    g_autofree char *note = sampling->source ? NULL : fall_back_on_timers(sampling, &environment, obstacle);
    if (note)
        complain("%s", note);
    if (sampling->source)
        sampling->sampler =
            sampler_start(sampling->source, writer_for(sampling->source, note, folder, ring_bytes, awaits_capture),
                          awaits_capture ? capture_watch_new(folder->path) : NULL, 0, NULL);
    sampling->earlier_cpu_ns = children_cpu_ns();
    return environment;
}

void sampling_stop(struct sampling *sampling, const char *program)
{
    if (!sampling->sampler)
        return;
    bool is_unreached = sampling->uses_timers && !timers_have_reached_any(sampling->source);
    uint64_t cpu_ns = children_cpu_ns() - sampling->earlier_cpu_ns;
    GError *error = NULL;
    uint64_t missed_ns = sampler_stop(sampling->sampler, cpu_ns, &error);
    if (error)
        complain_of(error);
    const char *reason =
        sampling->uses_timers
            ? "Timers can't reach a program that is static, set-uid, not built on glibc or run without LD_PRELOAD, nor "
              "any while it loads."
            : "The kernel does not sample a set-uid program, nor a thread that ends before its first sample is due.";
    if (program && is_unreached)
        complain("%s could not be sampled. All else is recorded.\n%s", program, reason);
    else if (missed_ns)
        complain("%.0f%% of the CPU time could not be sampled, and counts as lost samples.\n%s",
                 100.0 * (double)missed_ns / (double)cpu_ns, reason);
}

static bool check_flags_for_pid(const struct call *call, const struct flag *flag)
{
    static const char *const allowed[] = { "pid", "duration", "sample", "output", "ring", NULL };
    if (*call_operands(call, NULL))
        return !complain("record takes either --pid or a command, not both.");
    for (; flag->name; flag++)
        if (call_has(call, flag->name) && !g_strv_contains(allowed, flag->name))
            return !complain("--%s needs a command that Lapse starts: --pid takes only samples.", flag->name);
    return true;
}

/* Ends with NULL. */
static GPtrArray *command_of(uint32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/cmdline", pid);
    g_autofree char *text = NULL;
    size_t length = 0;
    g_file_get_contents(path, &text, &length, NULL);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (size_t at = 0; at < length; at += strlen(text + at) + 1)
        g_ptr_array_add(words, g_strdup(text + at));
    if (!words->len)
        g_ptr_array_add(words, g_strdup_printf("pid %u", pid));
    g_ptr_array_add(words, NULL);
    return words;
}

/* A process that has ended stays in /proc until its parent reaps it, as a zombie with one thread. */
static bool is_running(uint32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
    g_autofree char *status = NULL;
    return g_file_get_contents(path, &status, NULL, NULL) &&
           !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n"));
}

static void wait_for_end(uint32_t pid, int64_t duration_ns, const sigset_t *endings)
{
    for (int64_t start_us = g_get_monotonic_time(), left_ns = duration_ns; left_ns > 0 && is_running(pid);
         left_ns = duration_ns - (g_get_monotonic_time() - start_us) * 1000)
        if (sigtimedwait(endings, NULL, &(struct timespec){ .tv_nsec = MIN(left_ns, LOOKING_PERIOD_NS) }) > 0)
            return;
}

static void sample_until_end(struct sample_source *source, struct sample_writer *writer, uint32_t pid,
                             int64_t duration_ns)
{
    sigset_t endings, original;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    sigprocmask(SIG_BLOCK, &endings, &original);
    unsigned left_out;
    struct sampler *sampler = sampler_start(source, writer, NULL, pid, &left_out);
    if (left_out)
        complain("%u threads are left out: they are another user's, or ulimit -n is too low.", left_out);
    complain("sampling process %u%s.", pid, duration_ns == INT64_MAX ? ", until it ends or you press Ctrl-C" : "");
    wait_for_end(pid, duration_ns, &endings);
    GError *error = NULL;
    sampler_stop(sampler, 0, &error);
    if (error)
        complain_of(error);
    while (sigtimedwait(&endings, NULL, &(struct timespec){ 0 }) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &original, NULL);
}

int record_running_process(const struct call *call, const struct flag *flags, const char *path, uint64_t ring_bytes)
{
    int64_t number = 0, duration_ns = INT64_MAX;
    uint64_t period_ns = 0;
    if (!check_flags_for_pid(call, flags) || !call_integer(call, "pid", 1, INT32_MAX, &number) ||
        !call_duration(call, "duration", &duration_ns) || !read_period(call, &period_ns))
        return EXIT_UNUSABLE;
    if (duration_ns <= 0)
        return complain("--duration must be more than 0, such as 10s.");
    uint32_t pid = (uint32_t)number;
    if (pid == (uint32_t)getpid() || !is_running(pid))
        return complain("cannot sample process %u: there is no such process.", pid);
    allow_many_descriptors();
    g_autofree char *obstacle = NULL;
    struct sample_source *source = perf_events_open(pid, period_ns, &obstacle);
    if (!source)
        return complain("cannot sample process %u: %s.\n"
                        "A command that Lapse starts needs no privilege: lapse record --sample -- COMMAND",
                        pid, obstacle);
    struct run_folder folder;
    g_autoptr(GPtrArray) command = command_of(pid);
    if (!run_folder_open(&folder, path, (const char *const *)command->pdata)) {
        source->close(source);
        return EXIT_UNUSABLE;
    }
    sample_until_end(source, writer_for(source, NULL, &folder, ring_bytes, false), pid, duration_ns);
    g_autofree char *argument = path_as_operand(path);
    if (run_folder_close(&folder, -1))
        complain("wrote %s. To see where the time went: lapse report %s", path, argument);
    return EXIT_OK;
}
