/* The tables of a trace's model, and the wording of its problems. */
#include "tool/read/model.h"

#include <string.h>

static const struct {
    const char *key;
    const char *message;
} problems[PROBLEM_KINDS] = {
    [PROBLEM_DROPPED_EVENTS] = { "dropped_events", "event(s) were dropped, and are in no figure" },
    [PROBLEM_OPEN_SCOPES] = { "open_scopes", "scope(s) never ended, and are left out of the statistics" },
    [PROBLEM_DAMAGED_BLOCKS] = { "damaged_blocks", "block(s) are damaged or missing, and were passed over" },
    [PROBLEM_MISSING_NAMES] = { "missing_names", "name(s) are not in the trace, and are shown by number" },
    [PROBLEM_OVERWRITTEN_EVENTS] = { "overwritten_events", "older event(s) were overwritten by the ring" },
    [PROBLEM_OVERLAPPING_SCOPES] = { "overlapping_scopes", "scope(s) outlive the scope that they began in" },
    [PROBLEM_SKIPPED_EVENTS] = { "skipped_events", "event(s) such as samples and objects were passed over" },
    [PROBLEM_MALFORMED_EVENTS] = { "malformed_events", "event(s) lack a part that they need, and were passed over" },
    [PROBLEM_CUT_FILES] = { "cut_files", "file(s) end early; every whole event before the cut was read" },
    [PROBLEM_UNMATCHED_ENDS] = { "unmatched_ends", "pop(s) or end(s) had no push or begin" },
    [PROBLEM_UNKNOWN_RANGES] = { "unknown_ranges", "range end(s) named a range that was unknown or had ended" },
    [PROBLEM_BAD_HANDLES] = { "bad_handles", "call(s) used a handle that was unknown or destroyed" },
    [PROBLEM_BAD_ATTRIBUTES] = { "bad_attributes", "event(s) had an attribute that could not be read" },
    [PROBLEM_FOREIGN_STRINGS] = { "foreign_strings", "event(s) used a registered string outside its domain" },
    [PROBLEM_FOREIGN_CATEGORIES] = { "foreign_categories", "event(s) used a category of another domain" },
    [PROBLEM_LOCK_ORDER] = { "misordered_lock_steps", "lock step(s) came out of order" },
    [PROBLEM_SPAN_MISUSE] = { "misused_spans", "span call(s) came out of order" },
    [PROBLEM_CLOCK_STEPS] = { "clock_steps", "time(s) the clock stepped back; no time is counted across a step" },
    [PROBLEM_BAD_PAYLOADS] = { "bad_payloads", "payload(s) could not be decoded" },
    [PROBLEM_CUT_TEXTS] = { "cut_texts", "name(s), string(s) or field list(s) were cut to the limit" },
    [PROBLEM_INEXACT_COUNTERS] = { "inexact_counters", "time(s) a ring left counters out; their totals may be wrong" },
    [PROBLEM_UNSUPPORTED_CALLS] = { "unsupported_calls",
                                    "NVTX call(s) used something that Lapse leaves out, such as the memory extension" },
    [PROBLEM_UNKNOWN_TIMES] = { "unknown_times",
                                "deferred event(s) are on a clock that the program had not yet tied to a known one" },
    [PROBLEM_UNKNOWN_CLOCKS] = { "unknown_clocks", "stream(s) lack their clock's rate; a tick is shown as 1 ns" },
    [PROBLEM_UNKNOWN_FLOWS] = { "unknown_flows", "step(s) or end(s) named a flow that was unknown or had ended" },
    [PROBLEM_REFUSED_READINGS] = { "refused_readings",
                                   "reading(s) of CPU time met a refused call or no /proc, and are coarse or missing" },
    [PROBLEM_CUT_STACKS] = { "cut_stacks", "sample(s) lack their outer callers, and are shown under " CUT_FUNCTION },
    [PROBLEM_LOST_SAMPLES] = { "lost_samples", "sample(s) were lost, and are in no figure" },
    [PROBLEM_OVERWRITTEN_SAMPLES] = { "overwritten_samples", "older sample(s) were overwritten by the ring" },
};

const char *problem_key(enum problem problem)
{
    return problems[problem].key;
}

const char *problem_message(enum problem problem)
{
    return problems[problem].message;
}

/* Each table maps an item to its id plus one. Texts are interned first, so items compare by pointer. */
struct model_index {
    GStringChunk *texts;
    GString *scratch;
    GHashTable *domains;
    GHashTable *names;
    GHashTable *labels;
};

static guint name_hash(gconstpointer key)
{
    const struct name *name = key;
    return g_direct_hash(name->text) * 31 + name->domain;
}

static gboolean name_equal(gconstpointer left, gconstpointer right)
{
    const struct name *a = left;
    const struct name *b = right;
    return a->domain == b->domain && a->text == b->text;
}

static guint label_hash(gconstpointer key)
{
    const struct label *label = key;
    return (g_direct_hash(label->file) * 31 + label->line) * 1000003 + label->name;
}

static gboolean label_equal(gconstpointer left, gconstpointer right)
{
    const struct label *a = left;
    const struct label *b = right;
    return a->name == b->name && a->file == b->file && a->line == b->line && a->level == b->level;
}

static void free_process(void *item)
{
    struct process *process = item;
    gaps_clear(&process->pauses);
    gaps_clear(&process->losses);
    g_clear_pointer(&process->looks, g_hash_table_unref);
    g_free(process);
}

static void free_thread(void *thread)
{
    gaps_clear(&((struct thread *)thread)->losses);
    g_free(thread);
}

struct model *model_new(void)
{
    struct model *model = g_new(struct model, 1);
    *model = (struct model){
        .domains = g_ptr_array_new(),
        .names = g_ptr_array_new_with_free_func(g_free),
        .labels = g_ptr_array_new_with_free_func(g_free),
        .processes = g_ptr_array_new_with_free_func(free_process),
        .threads = g_ptr_array_new_with_free_func(free_thread),
        .command = "",
        .exit_status = -1,
        .call_stacks = call_stacks_new(),
        .index = g_new(struct model_index, 1),
    };
    *model->index = (struct model_index){
        .texts = g_string_chunk_new(64 << 10),
        .scratch = g_string_new(NULL),
        .domains = g_hash_table_new(NULL, NULL),
        .names = g_hash_table_new(name_hash, name_equal),
        .labels = g_hash_table_new(label_hash, label_equal),
    };
    model_add_domain(model, "", 0);
    return model;
}

void model_free(struct model *model)
{
    g_hash_table_unref(model->index->domains);
    g_hash_table_unref(model->index->names);
    g_hash_table_unref(model->index->labels);
    g_string_free(model->index->scratch, TRUE);
    g_string_chunk_free(model->index->texts);
    g_free(model->index);
    call_stacks_free(model->call_stacks);
    left_out_clear(&model->left_out);
    g_ptr_array_unref(model->domains);
    g_ptr_array_unref(model->names);
    g_ptr_array_unref(model->labels);
    g_ptr_array_unref(model->processes);
    g_ptr_array_unref(model->threads);
    g_free(model);
}

const char *model_text(struct model *model, const char *text, size_t bytes)
{
    GString *scratch = g_string_truncate(model->index->scratch, 0);
    for (const char *zero; bytes && (zero = memchr(text, 0, bytes)); text = zero + 1) {
        g_string_append_len(scratch, text, zero - text);
        g_string_append_unichar(scratch, 0xFFFD);
        bytes -= (size_t)(zero - text) + 1;
    }
    g_string_append_len(scratch, text, (gssize)bytes);
    return g_string_chunk_insert_const(model->index->texts, scratch->str);
}

static uint32_t append(GPtrArray *items, void *item)
{
    g_ptr_array_add(items, item);
    return items->len - 1;
}

/* With `copy_bytes` 0, the table keeps `item` itself. */
static uint32_t find_or_add(GHashTable *ids, GPtrArray *items, const void *item, size_t copy_bytes)
{
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(ids, item));
    if (found)
        return found - 1;
    void *kept = copy_bytes ? g_memdup2(item, copy_bytes) : (void *)item;
    uint32_t id = append(items, kept);
    g_hash_table_insert(ids, kept, GUINT_TO_POINTER(id + 1));
    return id;
}

uint32_t model_add_domain(struct model *model, const char *text, size_t bytes)
{
    return find_or_add(model->index->domains, model->domains, model_text(model, text, bytes), 0);
}

uint32_t model_add_name(struct model *model, uint32_t domain, const char *text, size_t bytes)
{
    struct name name = { domain, model_text(model, text, bytes) };
    return find_or_add(model->index->names, model->names, &name, sizeof name);
}

uint32_t model_add_label(struct model *model, uint32_t name, const char *file, uint32_t line, uint32_t level)
{
    struct label label = { name, line, level, file && *file ? file : "" };
    return find_or_add(model->index->labels, model->labels, &label, sizeof label);
}

uint32_t model_add_process(struct model *model)
{
    struct process process = { .rank = -1, .name = "", .command = "", .host = "", .clock = "", .exit_status = -1 };
    return append(model->processes, g_memdup2(&process, sizeof process));
}

uint32_t model_add_thread(struct model *model, uint32_t process)
{
    struct thread thread = { .process = process, .name = "" };
    return append(model->threads, g_memdup2(&thread, sizeof thread));
}

static void shift_look(G_GNUC_UNUSED void *tid, void *look, void *shift_ns)
{
    ((struct thread_look *)look)->time_ns += *(const int64_t *)shift_ns;
}

void model_shift_times(struct model *model, const GArray *shifts_ns, int sign)
{
    for (uint32_t id = 0; id < shifts_ns->len; id++) {
        struct process *process = model_process(model, id);
        int64_t shift_ns = sign * g_array_index(shifts_ns, int64_t, id);
        process->last_ns += shift_ns;
        process->pauses.shift_ns += shift_ns;
        process->losses.shift_ns += shift_ns;
        if (process->looks)
            g_hash_table_foreach(process->looks, shift_look, &shift_ns);
    }
    for (uint32_t id = 0; id < model->threads->len; id++) {
        struct thread *thread = model_thread(model, id);
        int64_t shift_ns =
            thread->process < shifts_ns->len ? sign * g_array_index(shifts_ns, int64_t, thread->process) : 0;
        thread->first_ns += shift_ns;
        thread->losses.shift_ns += shift_ns;
    }
}

/* The end of the loss that took the oldest events, or 0. */
static int64_t kept_from_ns(const struct gap_list *losses)
{
    struct gap first = gaps_after(losses, 0);
    return first.start_ns == INT64_MIN && first.end_ns < INT64_MAX ? first.end_ns : 0;
}

int64_t model_common_start_ns(const struct model *model)
{
    int64_t earliest_ns = INT64_MAX, latest_ns = 0;
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        int64_t from_ns = kept_from_ns(&thread->losses);
        earliest_ns = MIN(earliest_ns, MAX(from_ns, thread->first_ns));
        latest_ns = MAX(latest_ns, from_ns);
    }
    return earliest_ns < latest_ns ? latest_ns : 0;
}

int64_t model_length_ns(const struct model *model)
{
    int64_t end_ns = model->end_ns;
    for (uint32_t process = 0; process < model->processes->len; process++)
        end_ns = MAX(end_ns, model_process(model, process)->last_ns);
    return end_ns;
}
