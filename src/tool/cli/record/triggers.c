#include "tool/cli/record/triggers.h"

#include "runtime/run/folder.h"
#include "tool/analyze/filter.h"
#include "tool/analyze/live/rules.h"
#include "tool/cli/snapshots.h"
#include "tool/output/text.h"
#include "tool/output/triggers.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    USUAL_KEPT = 10,
    MOST_KEPT = 1000000,
    SAMPLE_DELAY_NS = 200000000, /* a sample is in the trace's folder by then */
};

struct triggers {
    GArray *rules; /* of struct snapshot_rule */
    int64_t after_ns;
    int64_t most_kept;
    char *trace;

    /* The thread's, while it runs. */
    struct rule_watch *watch;
    struct follow_status status;
    GQueue kept; /* the paths of this run's snapshots, oldest first */
    uint64_t removed;

    pthread_t thread;
    atomic_bool is_stopping;
};

static bool add_rule(GArray *rules, const char *text)
{
    struct snapshot_rule rule;
    if (!snapshot_rule_parse(&rule, text))
        return !complain("--snapshot-when takes NAME>TIME, such as 'request>200ms', or a mark's NAME, not '%s'.\n"
                         "A time needs its unit: ns, us, ms, s, min or h.",
                         text);
    g_array_append_val(rules, rule);
    return true;
}

static bool read_flags(struct triggers *triggers, const struct call *call)
{
    const char *const *rules = call_values(call, "snapshot-when"), *ring = g_getenv("LAPSE_RING");
    if (!rules && (call_has(call, "snapshot-after") || call_has(call, "snapshot-keep")))
        return !complain("--snapshot-after and --snapshot-keep need a rule.\nAdd one, such as --snapshot-when "
                         "'request>200ms'.");
    if (rules && !call_has(call, "ring") && !(ring && *ring))
        return !complain("--snapshot-when saves a ring, and without one the trace keeps everything.\n"
                         "Add one, such as --ring 8M.");
    for (; rules && *rules; rules++)
        if (!add_rule(triggers->rules, *rules))
            return false;
    if (!call_duration(call, "snapshot-after", &triggers->after_ns))
        return false;
    if (call_has(call, "sample"))
        triggers->after_ns = MAX(triggers->after_ns, SAMPLE_DELAY_NS);
    return call_integer(call, "snapshot-keep", 1, MOST_KEPT, &triggers->most_kept);
}

struct triggers *triggers_new(const struct call *call)
{
    struct triggers *triggers = g_new(struct triggers, 1);
    *triggers =
        (struct triggers){ .rules = g_array_new(FALSE, FALSE, sizeof(struct snapshot_rule)), .most_kept = USUAL_KEPT };
    g_array_set_clear_func(triggers->rules, (GDestroyNotify)snapshot_rule_clear);
    if (read_flags(triggers, call))
        return triggers;
    triggers_free(triggers);
    return NULL;
}

void triggers_free(struct triggers *triggers)
{
    LAPSE_ASSERT(!triggers->watch);
    g_queue_clear_full(&triggers->kept, g_free);
    g_array_unref(triggers->rules);
    g_free(triggers->trace);
    g_free(triggers);
}

/* The first is kept too, since it may show the cause of all the others. */
static void keep(struct triggers *triggers, char *path)
{
    g_queue_push_tail(&triggers->kept, path);
    if (triggers->kept.length <= triggers->most_kept)
        return;
    g_autofree char *old = g_queue_pop_nth(&triggers->kept, triggers->most_kept > 1);
    unlink(old);
    triggers->removed++;
}

static int64_t now_ns(void)
{
    return g_get_monotonic_time() * 1000;
}

static void save(struct triggers *triggers)
{
    const GArray *causes = triggers->watch->causes;
    g_autoptr(GByteArray) entries = g_byte_array_new();
    g_autoptr(GString) reason = g_string_new(NULL);
    for (guint i = 0; i < causes->len; i++) {
        append_trigger_entry(entries, &g_array_index(causes, struct trigger, i));
        append_trigger(g_string_append(reason, i ? ", and " : ""), &g_array_index(causes, struct trigger, i));
    }
    hide_internal_namespace(reason);
    rule_watch_saved(triggers->watch, now_ns());
    GError *error = NULL;
    char *path = snapshot_save(triggers->trace, entries, &error);
    if (path) {
        keep(triggers, path);
        complain("wrote %s: %s.", path, reason->str);
    } else {
        g_prefix_error(&error, "%s, but no snapshot was saved." MESSAGE_BREAK, reason->str);
        complain_of(error);
    }
}

static void *watch_rules(void *argument)
{
    struct triggers *triggers = argument;
    int64_t waiting_since_ns = 0;
    for (;;) {
        bool is_last = triggers->is_stopping;
        triggers->status = *rule_watch_poll(triggers->watch, now_ns());
        if (triggers->watch->causes->len && !waiting_since_ns)
            waiting_since_ns = now_ns();
        if (waiting_since_ns && (is_last || now_ns() - waiting_since_ns >= triggers->after_ns)) {
            save(triggers);
            waiting_since_ns = 0;
        }
        if (is_last)
            return NULL;
        g_usleep((gulong)triggers->status.wait_ns / 1000);
    }
}

void triggers_start(struct triggers *triggers, const char *trace)
{
    if (!triggers->rules->len)
        return;
    triggers->trace = g_strdup(trace);
    triggers->watch =
        rule_watch_new(trace, lapse_run_rank(), (struct snapshot_rule *)triggers->rules->data, triggers->rules->len);
    /* Signals must go to the main thread, which passes them on to the command. */
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &original);
    int error = pthread_create(&triggers->thread, NULL, watch_rules, triggers);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    if (error) {
        complain("no snapshot will be saved, since a thread could not start: %s.", g_strerror(error));
        g_clear_pointer(&triggers->watch, rule_watch_free);
    }
}

static bool is_excluded(const struct model *model, uint32_t name)
{
    const GPtrArray *patterns = model->left_out.patterns;
    for (guint i = 0; patterns && i < patterns->len; i++)
        if (patterns_match_name((const char *const[]){ patterns->pdata[i], NULL }, model, name))
            return true;
    return false;
}

static bool is_a_name(const struct model *model, const struct snapshot_rule *rule, bool may_be_excluded)
{
    for (uint32_t id = 0; id < model->names->len; id++)
        if (patterns_match_name((const char *const *)rule->patterns, model, id) &&
            (may_be_excluded || !is_excluded(model, id)))
            return true;
    return false;
}

static void warn_of_rule(const struct model *model, const struct snapshot_rule *rule)
{
    const char *name = rule->patterns[0];
    if (rule->is_for_marks ? rule->has_seen_mark : rule->has_seen_call)
        return;
    if (rule->has_seen_call)
        complain("--snapshot-when '%s' waited for a mark, but that is the name of a call.\n"
                 "Give a time too, in quotes so that the shell leaves the > alone: '%s>200ms'.",
                 rule->text, name);
    else if (rule->has_seen_mark)
        complain("--snapshot-when '%s' waited for a call, but that is the name of a mark.\nLeave out the time.",
                 rule->text);
    else if (!is_a_name(model, rule, true))
        warn_of_names(&to_terminal, model, "snapshot-when", (const char *const *)rule->patterns);
    else if (!is_a_name(model, rule, false))
        complain("--snapshot-when '%s' could never fire, since --exclude-name leaves that name out.", rule->text);
    else if (rule->is_for_marks || !model->left_out.min_duration_ns) /* with that, all its calls may have been short */
        complain("--snapshot-when '%s' never saw a %s of that name, though the program has the name.\n"
                 "It may be a counter's or a flow's, or have been left out of the recording.",
                 rule->text, rule->is_for_marks ? "mark" : "call");
}

void triggers_stop(struct triggers *triggers, bool has_run)
{
    if (!triggers->watch)
        return;
    triggers->is_stopping = true;
    pthread_join(triggers->thread, NULL);
    for (guint i = 0; has_run && i < triggers->rules->len; i++)
        warn_of_rule(triggers->watch->model, &g_array_index(triggers->rules, struct snapshot_rule, i));
    const struct follow_status *status = &triggers->status;
    if (status->skipped_events)
        complain("the ring overwrote %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT
                 " events before the rules saw them, so "
                 "a mark or a brief call may have been missed.\nA larger --ring gives more time.",
                 status->skipped_events, status->skipped_events + status->read_events);
    if (status->unread_files)
        complain("the rules could not open the files of %u process(es).", status->unread_files);
    if (triggers->removed)
        complain("%" G_GUINT64_FORMAT " older snapshot(s) were removed, to keep %" G_GINT64_FORMAT
                 ". --snapshot-keep changes that.",
                 triggers->removed, triggers->most_kept);
    g_clear_pointer(&triggers->watch, rule_watch_free);
}
