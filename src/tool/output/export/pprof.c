/* pprof's format. A sampled trace gives its stacks, tagged with their thread and scopes. Any other gives its tree of
 * scopes. Messages that are joined end to end are merged, so each item is written as a profile of its own. */
#include "tool/analyze/sample_profile.h"
#include "tool/analyze/tree.h"
#include "tool/output/export/export.h"
#include "tool/output/labels.h"

#include <pprof.pb-c.h>

enum { MOST_SCOPE_FRAMES = 4096 };

struct pprof {
    FILE *out;
    const struct model *model;
    GHashTable *strings;   /* to the index, plus 1 */
    GHashTable *modules;   /* the index of its path, to its id */
    GHashTable *functions; /* a key of the caller's, to its id */
    GHashTable *locations; /* likewise */
    GArray *path;          /* of uint64_t: the locations of the next sample */
    GByteArray *bytes;
};

/* The samples of one stack, in one path of scopes of one thread. */
struct tagged_stack {
    uint64_t number_and_stack;
    const struct tree_node *node;
    struct sample_sum sum;
};

struct tagging {
    struct tree *tree;
    GHashTable *numbers; /* of the nodes */
    GHashTable *stacks;
    GPtrArray *in_order;
};

static void write_item(struct pprof *pprof, Pprof__Profile item)
{
    item.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor);
    GByteArray *bytes = g_byte_array_set_size(pprof->bytes, (guint)pprof__profile__get_packed_size(&item) + 1);
    fwrite(bytes->data, 1, pprof__profile__pack(&item, bytes->data), pprof->out);
}

static int64_t string_index(struct pprof *pprof, const char *text)
{
    gsize found = GPOINTER_TO_SIZE(g_hash_table_lookup(pprof->strings, text));
    if (!found) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        write_item(pprof, (Pprof__Profile){ .n_strings = 1, .strings = &valid });
        found = g_hash_table_size(pprof->strings) + 1;
        g_hash_table_insert(pprof->strings, g_strdup(text), GSIZE_TO_POINTER(found));
    }
    return (int64_t)found - 1;
}

/* Finds the key's id, or gives it the next. Returns whether it is new. */
static bool take_id(GHashTable *ids, uint64_t key, uint64_t *id)
{
    if ((*id = GPOINTER_TO_SIZE(g_hash_table_lookup(ids, number_key(key)))))
        return false;
    *id = g_hash_table_size(ids) + 1;
    return g_hash_table_insert(ids, number_key(key), GSIZE_TO_POINTER(*id));
}

static uint64_t module_id(struct pprof *pprof, const char *path)
{
    Pprof__Module module = PPROF__MODULE__INIT;
    module.path = string_index(pprof, path);
    module.has_functions = module.has_files = module.has_lines = module.has_inlined_frames = true;
    if (take_id(pprof->modules, (uint64_t)module.path, &module.id))
        write_item(pprof, (Pprof__Profile){ .n_modules = 1, .modules = (Pprof__Module *[]){ &module } });
    return module.id;
}

/* pprof has a line's file in its function, so a function is written once for each of its files. */
static Pprof__Line line_in(struct pprof *pprof, uint32_t key, const struct sampled_function *source, const char *file,
                           uint32_t number)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.file = string_index(pprof, file);
    if (take_id(pprof->functions, key_of_pair(key, (uint32_t)function.file), &function.id)) {
        function.name = string_index(pprof, source->name);
        function.first_line = source->line;
        write_item(pprof, (Pprof__Profile){ .n_functions = 1, .functions = (Pprof__Function *[]){ &function } });
    }
    Pprof__Line line = PPROF__LINE__INIT;
    line.function = function.id;
    line.line = number;
    return line;
}

static void write_location(struct pprof *pprof, uint64_t id, const char *module, Pprof__Line *lines, size_t count)
{
    g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, count);
    for (size_t i = 0; i < count; i++)
        pointers[i] = &lines[i];
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.module = module_id(pprof, module);
    location.lines = pointers;
    location.n_lines = count;
    write_item(pprof, (Pprof__Profile){ .n_locations = 1, .locations = (Pprof__Location *[]){ &location } });
}

/* A location is the stack's innermost frame, and those that it is inlined into. Adds it to the path, and returns the
 * stack beneath them. `written` is the set of the locations in the file. */
static uint32_t add_location(struct pprof *pprof, GHashTable *written, uint32_t stack)
{
    const struct call_stacks *all = pprof->model->call_stacks;
    uint64_t id = 0;
    size_t count = 0;
    uint32_t beneath = stack;
    for (bool goes_on = true; goes_on && beneath != NO_STACK; beneath = stack_at(all, beneath)->callers, count++) {
        take_id(pprof->locations, key_of_pair((uint32_t)id, stack_at(all, beneath)->frame), &id);
        goes_on = frame_at(all, stack_at(all, beneath)->frame)->is_inlined;
    }
    g_array_append_val(pprof->path, id);
    if (!g_hash_table_add(written, number_key(id)))
        return beneath;
    g_autofree Pprof__Line *lines = g_new(Pprof__Line, count);
    const char *module = function_at(all, stack_at(all, stack)->function)->module;
    for (size_t i = 0; i < count; i++, stack = stack_at(all, stack)->callers) {
        const struct sampled_frame *frame = frame_at(all, stack_at(all, stack)->frame);
        lines[i] = line_in(pprof, frame->function, function_at(all, frame->function), frame->file, frame->line);
    }
    write_location(pprof, id, module, lines, count);
    return beneath;
}

/* Writes a sample on the path, and empties that. `tags` alternates keys and texts. */
static void write_sample(struct pprof *pprof, int64_t count, int64_t time_ns, const char *const *tags, size_t tag_count)
{
    g_autofree Pprof__Tag *items = g_new(Pprof__Tag, tag_count + 1);
    g_autofree Pprof__Tag **pointers = g_new(Pprof__Tag *, tag_count + 1);
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    for (size_t i = 0; i < tag_count; i++) {
        if (!*tags[2 * i + 1])
            continue;
        pprof__tag__init(pointers[sample.n_tags++] = &items[i]);
        items[i].key = string_index(pprof, tags[2 * i]);
        items[i].text = string_index(pprof, tags[2 * i + 1]);
    }
    sample.tags = pointers;
    sample.locations = (uint64_t *)pprof->path->data;
    sample.n_locations = pprof->path->len;
    sample.values = (int64_t[]){ count, time_ns };
    sample.n_values = 2;
    write_item(pprof, (Pprof__Profile){ .n_samples = 1, .samples = (Pprof__Sample *[]){ &sample } });
    g_array_set_size(pprof->path, 0);
}

static void write_header(struct pprof *pprof, const struct filter *filter, const char *count, const char *time,
                         int64_t period_ns)
{
    Pprof__Unit units[2] = { PPROF__UNIT__INIT, PPROF__UNIT__INIT };
    string_index(pprof, "");
    units[0].what = string_index(pprof, count);
    units[0].unit = string_index(pprof, "count");
    units[1].what = string_index(pprof, time);
    units[1].unit = string_index(pprof, "nanoseconds");
    int64_t end_ns = MIN(model_length_ns(pprof->model), filter->to_ns),
            from_ns = CLAMP(filter->from_ns, 0, MAX(end_ns, 0));
    write_item(pprof,
               (Pprof__Profile){ .n_sample_units = 2,
                                 .sample_units = (Pprof__Unit *[]){ &units[0], &units[1] },
                                 .start_ns = pprof->model->wall_ns ? add_durations(pprof->model->wall_ns, from_ns) : 0,
                                 .duration_ns = MAX(end_ns - from_ns, 0),
                                 .period_unit = &units[1],
                                 .period = period_ns });
}

static void tag_begin(void *tagging, struct instance *instance)
{
    tree_begin(((struct tagging *)tagging)->tree, instance);
}

static void tag_sample(void *context, const struct stack_sample *sample)
{
    struct tagging *tagging = context;
    const struct tree_node *node = tree_node_inside(tagging->tree, sample->scope, sample->thread);
    uint64_t number;
    take_id(tagging->numbers, (uintptr_t)node, &number);
    struct tagged_stack *stack =
        keyed_table_ensure(tagging->stacks, key_of_pair((uint32_t)number, sample->stack), sizeof *stack);
    if (!stack->node)
        g_ptr_array_add(tagging->in_order, stack);
    stack->node = node;
    sample_sum_add(&stack->sum, sample_sum_of(sample));
}

static void write_tagged_stack(struct pprof *pprof, GHashTable *written, const struct tagged_stack *tagged)
{
    for (uint32_t stack = (uint32_t)tagged->number_and_stack; stack != NO_STACK;)
        stack = add_location(pprof, written, stack);
    g_autoptr(GPtrArray) tags = g_ptr_array_new();
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autoptr(GString) name = g_string_new(NULL);
    const struct tree_node *node = tagged->node;
    for (; node->parent; node = node->parent) {
        append_name(g_string_truncate(name, 0), pprof->model, node->name);
        if (tags->len >= 2 * MOST_SCOPE_FRAMES)
            continue;
        g_ptr_array_add(tags, "scope");
        g_ptr_array_add(tags, g_string_chunk_insert(texts, name->str));
    }
    append_thread(g_string_truncate(name, 0), pprof->model, node->name);
    g_ptr_array_add(tags, "thread");
    g_ptr_array_add(tags, name->str);
    write_sample(pprof, tagged->sum.samples, tagged->sum.cpu_ns, (const char *const *)tags->pdata, tags->len / 2);
}

static bool write_samples(struct pprof *pprof, struct selection *selection, GError **error)
{
    g_autoptr(GHashTable) numbers = number_table_new(NULL);
    g_autoptr(GHashTable) stacks = keyed_table_new(g_free);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new();
    g_autoptr(GHashTable) written = number_table_new(NULL);
    struct tagging tagging = { tree_new(pprof->model, &(struct tree_options){ .grouping = TREE_BY_THREAD }), numbers,
                               stacks, in_order };
    struct visitor visitor = {
        .context = &tagging, .begin = tag_begin, .sample = tag_sample, .ignores_attributes = true
    };
    bool is_done = walk(selection, &visitor, error);
    if (is_done)
        write_header(pprof, &selection->filter, "samples", "cpu", sampler_at(pprof->model->call_stacks, 0)->period_ns);
    for (guint i = 0; is_done && i < in_order->len; i++)
        write_tagged_stack(pprof, written, in_order->pdata[i]);
    tree_free(tagging.tree);
    return is_done;
}

static void write_scope(struct pprof *pprof, const struct tree_node *scope)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const struct tree_node *node = scope; node->parent && pprof->path->len < MOST_SCOPE_FRAMES;
         node = node->parent) {
        uint64_t id;
        if (take_id(pprof->locations, node->name, &id)) {
            append_name(g_string_truncate(name, 0), pprof->model, node->name);
            Pprof__Line line = line_in(pprof, node->name, &(struct sampled_function){ .name = name->str }, "", 0);
            write_location(pprof, id, "", &line, 1);
        }
        g_array_append_val(pprof->path, id);
    }
    write_sample(pprof, (int64_t)scope->count, scope->self_ns, NULL, 0);
}

static bool write_scopes(struct pprof *pprof, struct selection *selection, GError **error)
{
    struct tree *tree = tree_of(selection, &(struct tree_options){ 0 }, error);
    if (!tree)
        return false;
    write_header(pprof, &selection->filter, "calls", "wall", 1);
    for (const struct tree_node *node = tree_roots(tree)->pdata[0]; (node = tree_next(node, true));)
        if (node->count)
            write_scope(pprof, node);
    tree_free(tree);
    return true;
}

bool export_pprof(struct export *export, GError **error)
{
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) modules = number_table_new(NULL);
    g_autoptr(GHashTable) functions = number_table_new(NULL);
    g_autoptr(GHashTable) locations = number_table_new(NULL);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct pprof pprof = {
        export->out, trace_model(export->selection->trace), strings, modules, functions, locations, path, bytes
    };
    return (selection_has_samples(export->selection) ? write_samples : write_scopes)(&pprof, export->selection, error);
}
