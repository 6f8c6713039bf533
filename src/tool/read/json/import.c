/* The tables of an import, and how its process and thread ids become the model's. */
#include "tool/read/json/import.h"

#include "tool/read/json/number.h"
#include "tool/read/trace.h"

#include <string.h>

/* g_int64_hash() folds the halves together, and so sends every main thread to one bucket. */
static guint key_hash(gconstpointer key)
{
    return (guint)hash_text(0, key, sizeof(uint64_t));
}

void import_init(struct import *import, struct model *model)
{
    *import = (struct import){ .model = model,
                               .actors = g_ptr_array_new_with_free_func(g_free),
                               .actors_by_key = g_hash_table_new(key_hash, g_int64_equal),
                               .last_range_start_ns = INT64_MIN };
    words_init(&import->words, model);
    attributes_init(&import->attributes, &import->words);
}

void import_clear(struct import *import)
{
    attributes_clear(&import->attributes);
    words_clear(&import->words);
    g_hash_table_unref(import->actors_by_key);
    g_ptr_array_unref(import->actors);
    g_free(import->records);
}

void import_add(struct import *import, const struct record *record)
{
    if (import->count == import->capacity) {
        size_t capacity = import->capacity + import->capacity / 4 + 1024;
        struct record *grown = g_try_renew(struct record, import->records, capacity);
        if (!grown) {
            import->excess = "more events than fit in memory";
            return;
        }
        import->records = grown;
        import->capacity = capacity;
    }
    import->records[import->count++] = *record;
}

uint32_t import_label(struct import *import, const struct word *domain, struct word *name)
{
    uint32_t domain_number = domain ? domain->number : 0;
    if (name->label == NO_ID || name->domain != domain_number) {
        struct model *model = import->model;
        uint32_t domain_id = domain ? model_add_domain(model, domain->text, domain->bytes) : 0;
        name->label = model_add_label(model, model_add_name(model, domain_id, name->text, name->bytes), NULL, 0, 0);
        name->domain = domain_number;
        if (name->label >= MAX_IMPORTED_IDS)
            import->excess = "more than 16 million names";
    }
    return name->label;
}

static struct actor *add_actor(struct import *import, uint64_t key, const struct word *id, struct actor *process)
{
    struct actor fresh = { key, id, NULL, process, import->actors->len, NO_ID, INT64_MIN, INT64_MIN };
    struct actor *actor = g_memdup2(&fresh, sizeof fresh);
    g_ptr_array_add(import->actors, actor);
    g_hash_table_add(import->actors_by_key, actor);
    if (actor->index >= MAX_IMPORTED_IDS)
        import->excess = "more than 16 million threads";
    return actor;
}

struct actor *import_actor(struct import *import, const struct word *pid, const struct word *tid)
{
    uint64_t process_key = (uint64_t)pid->number << 32;
    uint64_t key = process_key | (tid ? tid->number : 0);
    struct actor *actor = g_hash_table_lookup(import->actors_by_key, &key);
    if (actor)
        return actor;
    struct actor *process = g_hash_table_lookup(import->actors_by_key, &process_key);
    if (!process)
        process = add_actor(import, process_key, pid, NULL);
    return tid ? add_actor(import, key, tid, process) : process;
}

bool import_is_within_limits(const struct import *import, const char *path, GError **error)
{
    const char *excess = import->attributes.is_full ? "more than 16 GiB of arguments" : import->excess;
    if (excess)
        g_set_error(error, TRACE_ERROR, 0, "%s is past a limit: it has %s. Trace a smaller part of the run.", path,
                    excess);
    return !excess;
}

/* An id that is not a 64-bit integer gets the lowest number that the file doesn't use, and serves as the name. */
static void identify(struct import *import, const struct actor *actor, int64_t *unused, int64_t *id, const char **name)
{
    struct lapse_value number = parse_number(actor->id->text, actor->id->bytes);
    bool is_named = actor->name && *actor->name;
    *name = is_named ? actor->name : number.type == LAPSE_TYPE_I64 ? "" : actor->id->text;
    *id = number.as.i64;
    for (bool is_taken = number.type != LAPSE_TYPE_I64; is_taken;) {
        char digits[24];
        *id = ++*unused;
        int bytes = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, *id);
        uint32_t known = import->words.by_number->len;
        is_taken = words_find(&import->words, digits, (size_t)bytes)->number <= known;
    }
}

static void publish_thread(struct import *import, struct actor *actor, int64_t *unused)
{
    struct model *model = import->model;
    if (actor->process->model_id == NO_ID) {
        actor->process->model_id = model_add_process(model);
        struct process *process = model_process(model, actor->process->model_id);
        identify(import, actor->process, unused, &process->pid, &process->name);
        process->clock = "imported";
        process->finished = true;
    }
    actor->model_id = model_add_thread(model, actor->process->model_id);
    struct thread *thread = model_thread(model, actor->model_id);
    identify(import, actor, unused, &thread->tid, &thread->name);
    thread->is_main = (actor->id == actor->process->id && thread->tid != 0) || strcmp(thread->name, "Main Thread") == 0;
}

void import_publish(struct import *import)
{
    int64_t unused = 0;
    for (size_t i = 0; i < import->count; i++) {
        const struct record *record = &import->records[i];
        if (record->kind == RECORD_NOTHING)
            continue;
        struct actor *thread = import_thread_of(import, record);
        if (thread->model_id == NO_ID)
            publish_thread(import, thread, &unused);
        bool has_end = record->kind == RECORD_BEGIN && record->duration_ns != NEVER_ENDS;
        struct process *process = model_process(import->model, thread->process->model_id);
        process->last_ns = MAX(process->last_ns, record->time_ns + (has_end ? record->duration_ns : 0));
    }
}
