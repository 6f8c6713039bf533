/* A call sets off a rule once: when it is found open for too long, or else when it ends. Its `user_ns` is
 * the least limit that it has not been held to yet. */
#include "tool/analyze/live/rules.h"

#include "format/units.h"
#include "tool/analyze/filter.h"

/* How late a snapshot may begin, while the ring turns slowly. */
enum { MOST_WAIT_NS = 20000000 };

/* Worked out when the name is first met in a call, and in a mark. */
struct watched_name {
    bool is_known[2];
    int64_t least_ns[2]; /* of the limits of the rules that apply */
    int64_t most_ns;
};

/* A name may have a '>' of its own, as in C++, so the time follows the last. */
bool snapshot_rule_parse(struct snapshot_rule *rule, const char *text)
{
    const char *sign = strrchr(text, '>');
    *rule = (struct snapshot_rule){ .is_for_marks = !sign };
    g_autofree char *name = g_strstrip(g_strndup(text, sign ? (size_t)(sign - text) : strlen(text)));
    g_autofree char *time = sign ? g_strstrip(g_strdup(sign + 1 + (sign[1] == '='))) : NULL;
    if (!*name || (time && !lapse_duration_parse(time, &rule->longer_than_ns)))
        return false;
    rule->text = g_strdup(text);
    rule->patterns[0] = g_steal_pointer(&name);
    return true;
}

void snapshot_rule_clear(struct snapshot_rule *rule)
{
    g_free(rule->text);
    g_free(rule->patterns[0]);
}

static bool rule_applies(const struct rule_watch *watch, const struct snapshot_rule *rule, uint32_t name)
{
    return patterns_match_name((const char *const *)rule->patterns, watch->model, name);
}

static LAPSE_NOINLINE struct watched_name *learn_name(struct rule_watch *watch, uint32_t id, bool is_mark)
{
    if (id >= watch->names->len)
        g_array_set_size(watch->names, id + 1);
    struct watched_name *name = &g_array_index(watch->names, struct watched_name, id);
    name->is_known[is_mark] = true;
    name->least_ns[is_mark] = INT64_MAX;
    for (struct snapshot_rule *rule = watch->rules; rule < watch->rules + watch->count; rule++) {
        if (!rule_applies(watch, rule, id))
            continue;
        *(is_mark ? &rule->has_seen_mark : &rule->has_seen_call) = true;
        if (rule->is_for_marks == is_mark)
            name->least_ns[is_mark] = MIN(name->least_ns[is_mark], rule->longer_than_ns);
        name->most_ns = MAX(name->most_ns, rule->longer_than_ns);
    }
    return name;
}

static inline bool may_fire(struct rule_watch *watch, const struct followed_call *call, int64_t length_ns)
{
    bool is_mark = call->kind == FOLLOWED_MARK;
    const struct watched_name *name =
        call->name < watch->names->len ? &g_array_index(watch->names, struct watched_name, call->name) : NULL;
    if (G_UNLIKELY(!name || !name->is_known[is_mark]))
        name = learn_name(watch, call->name, is_mark);
    return length_ns >= name->least_ns[is_mark] && call->user_ns <= name->most_ns;
}

static void add_cause(struct rule_watch *watch, const struct snapshot_rule *rule, const struct followed_thread *thread,
                      const struct followed_call *call, int64_t length_ns, enum trigger_form form)
{
    const struct name *name = model_name(watch->model, call->name);
    struct trigger cause = {
        .rule = rule->text,
        .domain = model_domain(watch->model, name->domain),
        .name = name->text,
        .form = form,
        .length_ns = length_ns,
        .stream = thread->stream->id,
        .start_ticks = timebase_ticks(&thread->stream->timebase, call->start_ns),
        .pid = thread->stream->identity.pid,
        .tid = thread->tid,
        .thread = model_text(watch->model, thread->name, strlen(thread->name)),
    };
    g_array_append_val(watch->causes, cause);
}

/* Returns false for an open call that no snapshot has yet, and that must wait for its rule's burst to end. */
static bool fire(struct rule_watch *watch, struct snapshot_rule *rule, const struct followed_thread *thread,
                 const struct followed_call *call, int64_t length_ns, enum trigger_form form)
{
    int64_t since_saved_ns = watch->now_ns - rule->saved_ns;
    bool is_in_burst =
        rule->saved_ns && watch->now_ns - rule->fired_ns < BURST_GAP_NS && since_saved_ns < LONGEST_BURST_NS;
    if (!rule->is_waiting && is_in_burst && form == TRIGGER_OPEN && length_ns < since_saved_ns)
        return false;
    if (!rule->is_waiting && !is_in_burst) {
        rule->is_waiting = true;
        add_cause(watch, rule, thread, call, length_ns, form);
    }
    rule->fired_ns = watch->now_ns;
    return true;
}

static LAPSE_NOINLINE void judge(struct rule_watch *watch, const struct followed_thread *thread,
                                 struct followed_call *call, int64_t length_ns, enum trigger_form form)
{
    int64_t next_ns = length_ns + 1;
    for (struct snapshot_rule *rule = watch->rules; rule < watch->rules + watch->count; rule++)
        if (rule->is_for_marks == (form == TRIGGER_MARK) && call->user_ns <= rule->longer_than_ns &&
            rule->longer_than_ns <= length_ns && rule_applies(watch, rule, call->name) &&
            !fire(watch, rule, thread, call, length_ns, form))
            next_ns = MIN(next_ns, rule->longer_than_ns);
    call->user_ns = MAX(call->user_ns, next_ns);
}

static void judge_ended(void *watch, struct followed_thread *thread, struct followed_call *call, int64_t end_ns)
{
    if (may_fire(watch, call, end_ns - call->start_ns))
        judge(watch, thread, call, end_ns - call->start_ns, call->kind == FOLLOWED_MARK ? TRIGGER_MARK : TRIGGER_ENDED);
}

static void judge_open(void *watch, const struct followed_thread *thread, struct followed_call *call, int64_t until_ns)
{
    if (may_fire(watch, call, until_ns - call->start_ns))
        judge(watch, thread, call, until_ns - call->start_ns, TRIGGER_OPEN);
}

/* A pattern matches itself, so it can stand for any name that it matches. */
static const char *stand_in(void *context, uint32_t domain, const char *text)
{
    const struct rule_watch *watch = context;
    g_autofree char *qualified = g_strconcat(model_domain(watch->model, domain), "/", text, NULL);
    for (const struct snapshot_rule *rule = watch->rules; rule < watch->rules + watch->count; rule++)
        if (patterns_match((const char *const *)rule->patterns,
                           domain && strchr(rule->patterns[0], '/') ? qualified : text))
            return rule->patterns[0];
    return NULL;
}

struct rule_watch *rule_watch_new(const char *folder, int64_t rank, struct snapshot_rule *rules, size_t count)
{
    struct rule_watch *watch = g_new(struct rule_watch, 1);
    *watch = (struct rule_watch){ .rules = rules,
                                  .count = count,
                                  .model = model_new(),
                                  .causes = g_array_new(FALSE, FALSE, sizeof(struct trigger)),
                                  .visitor = { .context = watch, .end = judge_ended, .stand_in = stand_in },
                                  .names = g_array_new(FALSE, TRUE, sizeof(struct watched_name)) };
    watch->follower = follower_new(folder, watch->model, &watch->visitor,
                                   (struct follow_options){ .rank = rank, .most_wait_ns = MOST_WAIT_NS });
    return watch;
}

void rule_watch_free(struct rule_watch *watch)
{
    follower_free(watch->follower);
    g_array_unref(watch->names);
    g_array_unref(watch->causes);
    model_free(watch->model);
    g_free(watch);
}

const struct follow_status *rule_watch_poll(struct rule_watch *watch, int64_t now_ns)
{
    watch->now_ns = now_ns;
    const struct follow_status *status = follower_poll(watch->follower);
    follower_visit_open(watch->follower, judge_open, watch);
    return status;
}

void rule_watch_saved(struct rule_watch *watch, int64_t saved_ns)
{
    for (struct snapshot_rule *rule = watch->rules; rule < watch->rules + watch->count; rule++) {
        if (rule->is_waiting)
            rule->saved_ns = saved_ns;
        rule->is_waiting = false;
    }
    g_array_set_size(watch->causes, 0);
}
