/* lapse record: runs a command with the recorder on and the injection library attached, and packs what it wrote. */
#include "tool/cli/command.h"
#include "tool/cli/record/choices.h"
#include "tool/cli/record/collector.h"
#include "tool/cli/record/functions.h"
#include "tool/cli/record/launch.h"
#include "tool/cli/record/openusd.h"
#include "tool/cli/record/run_folder.h"
#include "tool/cli/record/sampling.h"
#include "tool/cli/record/triggers.h"
#include "tool/output/nearest.h"
#include "tool/output/text.h"
#include "tool/read/native/catalog/catalog.h"

#include <string.h>
#include <sys/wait.h>

#define INJECTION_VARIABLE "NVTX_INJECTION64_PATH"

enum { LEAST_RING_BYTES = 16 << 10, SIGNAL_STATUS = 128 };

static const struct flag flags[] = {
    { "output", 'o', "TRACE", NULL,
      "where to record (default: trace.lapse), with %q{VAR}, %p and %h replaced. An earlier trace moves aside" },
    { "sample", 0, "[=HZ]", NULL, "sample the stacks of any program too, 997 or HZ times for each second of CPU" },
    { "pid", 0, "PID", NULL, "sample a process that is running, and its children, instead of a command" },
    { "duration", 0, "TIME", NULL, "with --pid, stop after this long, such as 10s. Ctrl-C stops it too" },
    { "functions", 0, NULL, NULL, "record every call too, in programs built with -finstrument-functions" },
    { "openusd", 0, NULL, NULL, "record OpenUSD's own scopes too, in programs that were not built for Lapse" },
    { "ring", 0, "SIZE", NULL, "keep only each process's latest events, in this much space, such as 8M" },
    { "snapshot-when", 0, "RULE", NULL,
      "save the ring when a call has lasted too long, such as 'request>200ms', or at a mark's NAME. It may be "
      "repeated" },
    { "snapshot-after", 0, "TIME", NULL, "record this much longer before saving each snapshot (default: 0)" },
    { "snapshot-keep", 0, "N", NULL, "keep this many snapshots: the first and the latest (default: 10)" },
    { "no-usage", 0, NULL, NULL, "take no readings of CPU time, waits and page faults" },
    { "capture-range", 'c', "NAME[@DOMAIN]", NULL, "record only while a scope or range of this name is open" },
    { "domain", 0, "DOMAIN,...", NULL,
      "record only these domains; '' or default is the global one. It may be repeated" },
    { "exclude-domain", 0, "DOMAIN,...", NULL, "record all but these domains. It may be repeated" },
    { "exclude-name", 0, "PATTERN", NULL, "leave out the names that match, as in a report. It may be repeated" },
    { "min-duration", 0, "TIME", NULL, "keep only the calls that took this long, such as 50us, and count the rest" },
    { "nvtx-capture", 'p', "NAME[@DOMAIN]", NULL, "Nsight's spelling of the capture range, with --capture-range=nvtx" },
    { "capture-range-end", 0, "WHAT", NULL, "Nsight's flag. Lapse always repeats, and says so of any other value" },
    { "nvtx-domain-include", 0, "DOMAIN,...", NULL, "Nsight's spelling of --domain" },
    { "nvtx-domain-exclude", 0, "DOMAIN,...", NULL, "Nsight's spelling of --exclude-domain" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse record -- ./app --its-flag", "record an annotated program into trace.lapse" },
    { "lapse record -o train.lapse -- python train.py", "record a program that uses NVTX, unchanged" },
    { "lapse record --sample -- xz -k big.tar", "see which functions any program spends its time in" },
    { "lapse record --pid 1234 --duration 10s", "sample a process that is already running" },
    { "lapse record --functions --min-duration 20us -- ./app", "time each function, and count the short calls" },
    { "lapse record --openusd -- usdcat scene.usda", "record a program that uses OpenUSD, unchanged" },
    { "lapse record --ring 8M -- ./server", "keep only the latest events, for as long as it runs" },
    { "lapse record --ring 8M --snapshot-when 'request>200ms' -- ./server", "and save them at each slow request" },
    { "lapse record --capture-range step@trainer -- ./app", "record only inside the range 'step' of domain 'trainer'" },
    { "mpirun -n 4 lapse record -- ./solver", "record all ranks into one trace" },
    { 0 },
};

static char **set_or_unset(char **environment, const char *name, const char *value)
{
    return value ? g_environ_setenv(environment, name, value, true) : g_environ_unsetenv(environment, name);
}

/* A flag takes the place of what the environment had. */
static char **set_if_given(char **environment, const char *name, const char *value)
{
    return value ? g_environ_setenv(environment, name, value, true) : environment;
}

static char **attach_injection(char **environment)
{
    g_autofree char *library = launch_library_path(LAPSE_INJECTION_LIBRARY);
    const char *other = g_environ_getenv(environment, INJECTION_VARIABLE);
    if (!g_file_test(library, G_FILE_TEST_IS_REGULAR)) {
        complain("%s is missing, so NVTX calls will not be recorded.\nInstall Lapse again.", library);
        return environment;
    }
    if (other && *other && !g_str_has_suffix(other, strrchr(library, '/')))
        complain("NVTX takes one tool at a time, so Lapse displaces %s for this run.\n"
                 "To keep that tool, run a program that links Lapse with LAPSE_OUTPUT=PATH instead.",
                 other);
    return g_environ_setenv(environment, INJECTION_VARIABLE, library, true);
}

static char **environment_for(const struct record_choices *choices, const struct run_folder *folder,
                              uint64_t ring_bytes)
{
    g_autofree char *ring = ring_bytes ? g_strdup_printf("%" G_GUINT64_FORMAT, ring_bytes) : NULL;
    char **environment = attach_injection(g_get_environ());
    environment = set_or_unset(environment, "LAPSE_OUTPUT", folder->path);
    environment = set_or_unset(environment, "LAPSE_RUN", folder->run_id);
    environment = set_if_given(environment, "LAPSE_RING", ring);
    environment = set_if_given(environment, "LAPSE_CAPTURE_RANGE", choices->capture_range);
    environment = set_if_given(environment, "LAPSE_EXCLUDE_NAMES", choices->excluded_names);
    environment = set_if_given(environment, "LAPSE_MIN_DURATION", choices->min_duration);
    environment = set_if_given(environment, "LAPSE_DOMAINS", choices->domains);
    return set_if_given(environment, "LAPSE_EXCLUDE_DOMAINS", choices->excluded_domains);
}

/* Reads only as far as the first. Names of resources don't count, since they are recorded outside a capture range. */
static bool has_events(struct trace *trace)
{
    g_autoptr(GError) error = NULL;
    if (trace_catalog(trace) && catalog_defers(trace_catalog(trace)))
        return true; /* and to read even one would sort them all */
    if (trace_model(trace)->left_out.short_calls)
        return true; /* their counts are worth reporting */
    const struct event *events;
    for (size_t count; (count = trace_read(trace, &events, &error));)
        for (size_t i = 0; i < count; i++)
            if (events[i].kind != EVENT_RESOURCE && events[i].kind != EVENT_THREAD_END &&
                events[i].kind != EVENT_STALL && events[i].kind != EVENT_USAGE)
                return true;
    return error || trace_model(trace)->left_out.short_calls; /* some are counted only as they are read */
}

static void explain_missed_capture(const struct model *model, const char *range, bool has_openusd)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t id = 0; id < model->names->len; id++) {
        const struct name *name = model_name(model, id);
        if (*name->text)
            g_ptr_array_add(
                names, g_strconcat(name->text, name->domain ? "@" : NULL, model_domain(model, name->domain), NULL));
    }
    if (has_openusd && g_ptr_array_find_with_equal_func(names, range, g_str_equal, NULL)) {
        complain("'%s' opened no capture range: a static scope of OpenUSD is known only once it has ended.\n"
                 "Name a dynamic scope or an NVTX range, or record all and use lapse report --inside.",
                 range);
        return;
    }
    g_autofree char *list = list_some(names);
    g_autofree char *suggestion = suggest_nearest(range, names);
    complain("the capture range '%s' never appeared, so nothing was recorded.\nThe names seen were: %s.%s%s", range,
             names->len ? list : "none", suggestion ? " " : "", suggestion ? suggestion : "");
}

static void tell_of_trace(const struct record_choices *choices, const char *program,
                          const struct openusd_watch *openusd, bool lacks_hooks, bool is_sampled)
{
    const char *path = choices->path;
    g_autoptr(GError) error = NULL;
    struct trace *trace = trace_open_without_samples(path, &error);
    if (!trace)
        return;
    const char *filter = g_getenv("LAPSE_FILTER");
    g_autofree char *argument = path_as_operand(path);
    if ((is_sampled && !choices->capture_range) || has_events(trace))
        complain("wrote %s. To see where the time went: lapse report %s", path, argument);
    else if (trace_model(trace)->problems[PROBLEM_DROPPED_EVENTS])
        warn_of_problems(&to_terminal, trace_model(trace), path);
    else if (lacks_hooks)
        complain("%s holds no events.", path);
    else if (choices->capture_range)
        explain_missed_capture(trace_model(trace), choices->capture_range, openusd->is_wanted);
    else if (choices->domains || choices->excluded_domains)
        complain("%s holds no events: %s made no call in the chosen domains.\n"
                 "Record without --domain and --exclude-domain to see which it uses.",
                 path, program);
    else if (choices->excluded_names)
        complain("%s holds no events: %s made no call that --exclude-name lets through.", path, program);
    else if (filter && *filter)
        complain("%s holds no events: %s made no call that LAPSE_FILTER=%s lets through.\n"
                 "A word that is no level is taken for a target. Record without it to see all spans.",
                 path, program, filter);
    else if (!openusd_explain_empty(openusd, path, program))
        warn_of_no_events(&to_terminal, path, program);
    trace_close(trace);
}

static int record_with(const struct call *call, const struct record_choices *choices, struct triggers *triggers)
{
    size_t count;
    const char *const *command = call_operands(call, &count);
    const char *path = choices->path;
    uint64_t ring_bytes = 0;
    if (!count && !call_has(call, "pid"))
        return complain("record needs a command to run.\nFor example: lapse record -- ./app");
    if (g_str_equal(path, "-"))
        return complain("a recording needs a path, and can't go to standard output.\n"
                        "Record it first; `lapse export` can then write there.");
    if (!call_size(call, "ring", &ring_bytes))
        return EXIT_UNUSABLE;
    if (call_has(call, "ring") && ring_bytes < LEAST_RING_BYTES)
        return complain("--ring %s is too small.\nGive 16K or more, such as 8M.", call_value(call, "ring", ""));
    if (call_has(call, "pid"))
        return record_running_process(call, flags, path, ring_bytes);
    struct run_folder folder;
    struct sampling sampling;
    if (!sampling_read(&sampling, call) || !launch_check(command[0]) || !run_folder_open(&folder, path, command))
        return EXIT_UNUSABLE;

    g_auto(GStrv) environment = environment_for(choices, &folder, ring_bytes);
    environment = set_if_given(environment, "LAPSE_NO_USAGE", call_has(call, "no-usage") ? "1" : NULL);
    struct function_namer *namer = call_has(call, "functions") ? function_namer_start(&environment) : NULL;
    struct openusd_watch openusd = { .is_wanted = call_has(call, "openusd") };
    environment = openusd_watch_start(&openusd, environment, folder.path);
    /* A ring appends nothing, so it has nothing to collect. */
    struct collector *collector = g_environ_getenv(environment, "LAPSE_RING") ? NULL : collector_start(folder.path);
    environment = set_or_unset(environment, "LAPSE_QUEUE", collector_queue_name(collector));
    triggers_start(triggers, path);
    environment = sampling_start(&sampling, environment, &folder);
    int status = launch(command, environment, &folder);
    bool is_sampled = sampling.sampler;
    sampling_stop(&sampling, status == -1 ? NULL : command[0]);
    triggers_stop(triggers, status != -1);
    collector_stop(collector);
    bool lacks_hooks = namer && !function_namer_stop(namer, status == -1 ? NULL : command[0]);
    g_autofree char *argument = path_as_operand(path);
    openusd_watch_end(&openusd, command[0]);
    if (status != -1 && WIFSIGNALED(status))
        complain("%s was killed by signal %d (%s). To see what it had open: lapse report --view stacks %s", command[0],
                 WTERMSIG(status), g_strsignal(WTERMSIG(status)), argument);
    if (run_folder_close(&folder, status) && status != -1)
        tell_of_trace(choices, command[0], &openusd, lacks_hooks, is_sampled);
    return status == -1 ? EXIT_UNUSABLE : WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

static int run_record(const struct call *call)
{
    struct record_choices choices;
    struct triggers *triggers = record_choices_read(&choices, call) ? triggers_new(call) : NULL;
    int status = triggers ? record_with(call, &choices, triggers) : EXIT_UNUSABLE;
    g_clear_pointer(&triggers, triggers_free);
    record_choices_clear(&choices);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "run a command, and record it",
    .operands = "-- COMMAND...",
    .description = "Runs the command, and records it and all that it starts, whether they link Lapse or use NVTX. When "
                   "the last of them has ended, the trace is packed into one file. The exit status is the command's, "
                   "or 128 plus the signal that killed it.",
    .flags = flags,
    .examples = examples,
    .runs_a_command = true,
    .run = run_record,
};
