/* Builds the call tree from a walk. A node is always made after its parent, so `nodes` read backwards visits children
 * first. */
#include "tool/analyze/tree.h"

#include "tool/analyze/distribution.h"
#include "tool/analyze/scope_samples.h"

/* Inverting a tree visits each node once for each of its ancestors, and may make as many nodes. */
#define BOTTOM_UP_MAX_STEPS 20000000

/* Siblings of one name are apart if they differ in these. */
#define SORT_FLAGS (TREE_STUB | TREE_RANGE | TREE_SAMPLED)

struct tree {
    const struct model *model;
    struct tree_options options;
    GPtrArray *nodes;
    GPtrArray *roots;
    GPtrArray *thread_roots; /* by thread id; NULL until it is seen */
    GHashTable *members;     /* the roots, by thread, process or rank */
    GHashTable *children;    /* the set of nodes that have a parent */
    GHashTable *calls;       /* the set of struct folded_call */
    /* While tree_of() runs, with `has_samples`. */
    struct scope_samples *samples;
    struct model *namer;    /* the model, which gains a name for each function */
    GArray *function_names; /* of uint32_t, by function: that name plus 1, or 0 */
};

/* While folding: the scopes of one name that are open on one thread, which all share a node. */
struct folded_call {
    uint64_t thread_and_name;
    uint64_t open;
    struct tree_node *node;
};

static guint node_hash(gconstpointer key)
{
    const struct tree_node *node = key;
    return (guint)(((uintptr_t)node->parent * UINT64_C(0x9E3779B97F4A7C15)) >> 32) + node->name;
}

static bool is_child(const struct tree_node *node, uint32_t name, uint32_t sort)
{
    return node->name == name && (node->flags & SORT_FLAGS) == sort;
}

static gboolean node_equal(gconstpointer left, gconstpointer right)
{
    const struct tree_node *one = left;
    const struct tree_node *other = right;
    return one->parent == other->parent && is_child(one, other->name, other->flags & SORT_FLAGS);
}

static struct tree_node *add_node(struct tree *tree, uint32_t name)
{
    struct tree_node *node = g_new(struct tree_node, 1);
    *node = (struct tree_node){ .name = name, .first_ns = INT64_MAX, .last_ns = INT64_MIN };
    g_ptr_array_add(tree->nodes, node);
    return node;
}

static struct tree_node *add_root(struct tree *tree, uint32_t member)
{
    struct tree_node *root = add_node(tree, member);
    g_ptr_array_add(tree->roots, root);
    return root;
}

static void append_child(struct tree_node *parent, struct tree_node *child)
{
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = child;
    parent->last_child = child;
    child->next_sibling = NULL;
}

static struct tree_node *look_up_child(struct tree *tree, struct tree_node *parent, uint32_t name, uint32_t sort)
{
    struct tree_node key = { .parent = parent, .name = name, .flags = sort };
    struct tree_node *child = g_hash_table_lookup(tree->children, &key);
    if (!child) {
        child = add_node(tree, name);
        child->parent = parent;
        child->depth = parent->depth + 1;
        child->flags = sort;
        append_child(parent, child);
        g_hash_table_add(tree->children, child);
    }
    return child;
}

/* Programs repeat themselves, so the child is usually the one of last time, or the one after that. */
static inline struct tree_node *child_of(struct tree *tree, struct tree_node *parent, uint32_t name, uint32_t sort)
{
    struct tree_node *child = parent->recent_child;
    if (child && !is_child(child, name, sort))
        child = child->next_sibling ? child->next_sibling : parent->first_child;
    if (!child || !is_child(child, name, sort))
        child = look_up_child(tree, parent, name, sort);
    return parent->recent_child = child;
}

static struct tree_node *look_up_root(struct tree *tree, uint32_t thread)
{
    if (tree->options.grouping == TREE_MERGED)
        return g_ptr_array_index(tree->roots, 0);
    uint32_t member = tree->options.grouping == TREE_BY_THREAD ? thread : model_thread(tree->model, thread)->process;
    int64_t rank = tree->options.grouping == TREE_BY_RANK ? model_process(tree->model, member)->rank : -1;
    int64_t key = rank >= 0 ? rank : -1 - (int64_t)member;
    struct tree_node *root = g_hash_table_lookup(tree->members, &key);
    if (!root) {
        root = add_root(tree, member);
        g_hash_table_insert(tree->members, g_memdup2(&key, sizeof key), root);
    }
    return root;
}

static struct tree_node *node_of(const struct instance *instance)
{
    return (struct tree_node *)(uintptr_t)instance->user[0];
}

static inline struct tree_node *node_inside(struct tree *tree, const struct instance *scope, uint32_t thread)
{
    if (scope)
        return node_of(scope);
    if (thread >= tree->thread_roots->len)
        g_ptr_array_set_size(tree->thread_roots, (int)thread + 1);
    void **root = &g_ptr_array_index(tree->thread_roots, thread);
    if (!*root)
        *root = look_up_root(tree, thread);
    return *root;
}

const struct tree_node *tree_node_inside(struct tree *tree, const struct instance *scope, uint32_t thread)
{
    struct tree_node *node = node_inside(tree, scope, thread);
    node->is_a_place = true;
    return node;
}

static struct tree *empty_tree(const struct model *model, const struct tree_options *options)
{
    struct tree *tree = g_new(struct tree, 1);
    *tree = (struct tree){
        .model = model,
        .options = *options,
        .nodes = g_ptr_array_new_with_free_func(g_free),
        .roots = g_ptr_array_new(),
        .thread_roots = g_ptr_array_new(),
        .members = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .children = g_hash_table_new(node_hash, node_equal),
        .calls = keyed_table_new(g_free),
    };
    return tree;
}

struct tree *tree_new(const struct model *model, const struct tree_options *options)
{
    struct tree *tree = empty_tree(model, options);
    if (options->grouping == TREE_MERGED)
        add_root(tree, NO_ID);
    return tree;
}

void tree_free(struct tree *tree)
{
    if (!tree)
        return;
    g_hash_table_destroy(tree->calls);
    g_hash_table_destroy(tree->children);
    g_hash_table_destroy(tree->members);
    g_ptr_array_unref(tree->thread_roots);
    g_ptr_array_unref(tree->roots);
    g_ptr_array_unref(tree->nodes);
    g_free(tree);
}

static struct folded_call *call_of(struct tree *tree, const struct instance *instance)
{
    return keyed_table_ensure(tree->calls, key_of_pair(instance->thread, instance->name), sizeof(struct folded_call));
}

static struct tree_node *begin_folded(struct tree *tree, struct tree_node *parent, const struct instance *instance)
{
    struct folded_call *call = call_of(tree, instance);
    if (call->open++ == 0)
        return call->node = child_of(tree, parent, instance->name, 0);
    /* No stub is needed if the call's own place in the tree is the node that it is folded into. */
    if (call->node->parent != parent) {
        struct tree_node *stub = child_of(tree, parent, instance->name, TREE_STUB);
        stub->first_ns = MIN(stub->first_ns, instance->start_ns);
    }
    call->node->flags |= TREE_FOLDED;
    return call->node;
}

void tree_begin(struct tree *tree, struct instance *instance)
{
    struct tree_node *node = NULL;
    if (instance_nests(instance)) {
        struct tree_node *parent = node_inside(tree, instance->parent, instance->thread);
        node = tree->options.folds_recursion ? begin_folded(tree, parent, instance)
                                             : child_of(tree, parent, instance->name, 0);
    } else {
        uint32_t sort = instance->kind == INSTANCE_INTERVAL && instance->id == NO_ID ? 0 : TREE_RANGE;
        if (sort ? tree->options.has_ranges : tree->options.has_intervals)
            node = child_of(tree, node_inside(tree, instance->parent, instance->thread), instance->name, sort);
    }
    instance->user[0] = (uintptr_t)node;
}

void tree_end(struct tree *tree, const struct instance *instance)
{
    struct tree_node *node = node_of(instance);
    if (!node)
        return;
    bool is_folded = tree->options.folds_recursion && instance_nests(instance) && --call_of(tree, instance)->open > 0;
    node->first_ns = MIN(node->first_ns, instance->start_ns);
    node->last_ns = MAX(node->last_ns, instance->end_ns);
    if (instance->flags & INSTANCE_LOST)
        return;
    int64_t duration_ns = instance->end_ns - instance->start_ns;
    if (instance->flags & INSTANCE_OPEN) {
        node->open++;
        node->open_ns = add_durations(node->open_ns, is_folded ? 0 : duration_ns);
        node->open_self_ns = add_durations(node->open_self_ns, instance->self_ns);
        return;
    }
    LAPSE_ASSERT(duration_ns >= 0 && node->parent);
    node->count++;
    node->clipped += (instance->flags & INSTANCE_CLIPPED) != 0;
    node->self_ns = add_durations(node->self_ns, instance->self_ns);
    if (!is_folded)
        node->total_ns = add_durations(node->total_ns, duration_ns);
    if (!instance_nests(instance) && !(node->flags & TREE_RANGE))
        node->parent->intervals_ns = add_durations(node->parent->intervals_ns, duration_ns);
}

static int compare_members(gconstpointer left, gconstpointer right)
{
    const struct tree_node *one = *(struct tree_node *const *)left;
    const struct tree_node *other = *(struct tree_node *const *)right;
    return COMPARE(one->name, other->name);
}

/* A root that holds nothing but ranges weighs what they do, so that each has a share. */
static void finish_root(struct tree_node *root)
{
    if (!root->weight_ns)
        for (const struct tree_node *child = root->first_child; child; child = child->next_sibling)
            root->weight_ns = add_durations(root->weight_ns, child->weight_ns);
    root->total_ns = root->weight_ns;
}

/* Such is the node of scopes that count nowhere: their ends were lost, or are at the very start of the window. */
static bool is_empty(const struct tree_node *node)
{
    return !node->count && !node->open && !node->first_child && !node->is_a_place &&
           !(node->flags & (TREE_STUB | TREE_SAMPLED));
}

static void drop_empty_children(struct tree_node *parent)
{
    struct tree_node *child = parent->first_child;
    parent->first_child = parent->last_child = parent->recent_child = NULL;
    for (struct tree_node *next; child; child = next) {
        next = child->next_sibling;
        if (!is_empty(child))
            append_child(parent, child);
    }
}

void tree_finish(struct tree *tree)
{
    for (guint i = tree->nodes->len; i-- > 0;) {
        struct tree_node *node = g_ptr_array_index(tree->nodes, i);
        struct tree_node *parent = node->parent;
        drop_empty_children(node);
        if (!parent) {
            finish_root(node);
            continue;
        }
        /* Calls that were folded into one that never ended have given it self time, but no total. */
        node->total_ns = MAX(node->total_ns, node->self_ns);
        /* Once folded, children may overlap one another, so their sum says nothing about a scope that has a total. */
        if (node->count && !node->open)
            node->weight_ns = node->total_ns;
        node->weight_ns = MAX(node->weight_ns, node->total_ns);
        if (!(node->flags & TREE_RANGE))
            parent->weight_ns = add_durations(parent->weight_ns, node->weight_ns);
        if (!parent->parent) {
            parent->first_ns = MIN(parent->first_ns, node->first_ns);
            parent->last_ns = MAX(parent->last_ns, node->last_ns);
        }
    }
    g_ptr_array_sort(tree->roots, compare_members);
}

static void visit_begin(void *tree, struct instance *instance)
{
    tree_begin(tree, instance);
}

static void visit_end(void *tree, struct instance *instance)
{
    tree_end(tree, instance);
}

/* A thread with nothing but marks or counters still has a root. */
static void visit_mark(void *tree, const struct point *mark)
{
    node_inside(tree, mark->scope, mark->thread);
}

static void visit_counter(void *context, const struct counter_sample *sample)
{
    struct tree *tree = context;
    struct tree_node *node = sample->is_restated ? NULL : node_inside(tree, sample->at.scope, sample->at.thread);
    if (node && tree->options.on_counter)
        node->is_a_place = true;
    if (tree->options.on_counter)
        tree->options.on_counter(tree->options.context, sample, model_thread(tree->model, sample->at.thread)->process,
                                 node);
}

static void visit_sample(void *context, const struct stack_sample *sample)
{
    struct tree *tree = context;
    scope_samples_add(tree->samples, node_inside(tree, sample->scope, sample->thread), sample);
}

/* While folding, a function that is on the path already takes the place of a new node. */
static struct tree_node *function_below(struct tree *tree, struct tree_node *parent, uint32_t function)
{
    uint32_t *known = ARRAY_ITEM(tree->function_names, uint32_t, function);
    const char *text = function_at(tree->model->call_stacks, function)->name;
    *known = *known ? *known : model_add_name(tree->namer, 0, text, strlen(text)) + 1;
    uint32_t name = *known - 1;
    struct tree_node *outer = parent;
    while (tree->options.folds_recursion && outer->flags & TREE_SAMPLED && outer->name != name)
        outer = outer->parent;
    if (!(outer->flags & TREE_SAMPLED) || outer->name != name ||
        !(tree->options.folds_recursion || tree->options.folds_self_calls))
        return child_of(tree, parent, name, TREE_SAMPLED);
    outer->flags |= TREE_FOLDED;
    return outer;
}

static void add_sampled_path(void *tree, void *place, const uint32_t *functions, size_t count, struct sample_sum sum)
{
    struct tree_node *node = place;
    for (size_t i = 0; i < count; i++)
        node = function_below(tree, node, functions[i]);
    node->self_ns = add_durations(node->self_ns, sum.cpu_ns);
    for (; node->flags & TREE_SAMPLED; node = node->parent) {
        node->total_ns = add_durations(node->total_ns, sum.cpu_ns);
        node->samples = add_durations(node->samples, sum.samples);
    }
}

struct tree *tree_of(struct selection *selection, const struct tree_options *options, GError **error)
{
    struct tree *tree = tree_new(trace_model(selection->trace), options);
    struct visitor visitor = {
        .context = tree,
        .begin = visit_begin,
        .end = visit_end,
        .mark = visit_mark,
        .counter = visit_counter,
        .sample = options->has_samples ? visit_sample : NULL,
        .ignores_attributes = true,
    };
    g_autoptr(GArray) function_names = g_array_new(false, true, sizeof(uint32_t));
    tree->function_names = function_names;
    tree->namer = trace_model(selection->trace);
    tree->samples = scope_samples_new(tree->model);
    bool is_walked = walk(selection, &visitor, error);
    scope_samples_visit(tree->samples, add_sampled_path, tree);
    g_clear_pointer(&tree->samples, scope_samples_free);
    if (!is_walked) {
        tree_free(tree);
        return NULL;
    }
    tree_finish(tree);
    return tree;
}

const GPtrArray *tree_roots(const struct tree *tree)
{
    return tree->roots;
}

const struct tree_node *tree_next(const struct tree_node *node, bool descends)
{
    if (descends && node->first_child)
        return node->first_child;
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}

void tree_sort(struct tree *tree, GCompareDataFunc compare, void *data)
{
    GPtrArray *siblings = g_ptr_array_new();
    for (guint i = 0; i < tree->nodes->len; i++) {
        struct tree_node *parent = g_ptr_array_index(tree->nodes, i);
        g_ptr_array_set_size(siblings, 0);
        for (struct tree_node *child = parent->first_child; child; child = child->next_sibling)
            g_ptr_array_add(siblings, child);
        g_ptr_array_sort_with_data(siblings, compare, data);
        parent->last_child = NULL;
        for (guint j = 0; j < siblings->len; j++)
            append_child(parent, g_ptr_array_index(siblings, j));
    }
    g_ptr_array_unref(siblings);
}

/* Adds the figures of `callee` along the path of its callers. `path` holds its ancestors, by depth. Parents come before
 * their children, so if any of them is in a node's total, it is the last that was added. */
static void add_callers(struct tree *inverted, struct tree_node *root, const struct tree_node *callee, uint32_t depth,
                        const GPtrArray *path)
{
    /* The samples in a scope stand for some of that scope's self time. */
    const struct tree_node *outermost = callee->depth > 1 ? path->pdata[1] : callee;
    if (!(callee->flags & TREE_RANGE) && (callee->flags & TREE_SAMPLED) == (outermost->flags & TREE_SAMPLED))
        root->weight_ns = add_durations(root->weight_ns, callee->self_ns);
    struct tree_node *node = root;
    for (const struct tree_node *caller = callee; caller->parent && node->depth < depth; caller = caller->parent) {
        node = child_of(inverted, node, caller->name, caller->flags & (TREE_RANGE | TREE_SAMPLED));
        node->count += callee->count;
        node->open += callee->open;
        node->clipped += callee->clipped;
        const struct tree_node *counted = node->counted;
        if (callee->total_ns &&
            !(counted && counted->depth < callee->depth && path->pdata[counted->depth] == counted)) {
            node->total_ns = add_durations(node->total_ns, callee->total_ns);
            node->samples = add_durations(node->samples, callee->samples);
            node->counted = callee;
        }
        node->weight_ns = node->self_ns = add_durations(node->self_ns, callee->self_ns);
        node->open_self_ns = add_durations(node->open_self_ns, callee->open_self_ns);
        node->first_ns = MIN(node->first_ns, callee->first_ns);
        node->last_ns = MAX(node->last_ns, callee->last_ns);
    }
}

struct tree *tree_bottom_up(const struct tree *tree, uint32_t depth, GError **error)
{
    depth = depth ? depth : UINT32_MAX;
    uint64_t steps = 0;
    for (guint i = 0; i < tree->nodes->len; i++)
        steps += MIN(((const struct tree_node *)g_ptr_array_index(tree->nodes, i))->depth, depth);
    if (steps > BOTTOM_UP_MAX_STEPS) {
        g_set_error(error, TRACE_ERROR, 0,
                    "the tree is too deep to turn bottom-up: its paths hold over %d scopes in all.\n"
                    "Limit it with --depth, or shorten its paths with --fold-recursion.",
                    BOTTOM_UP_MAX_STEPS);
        return NULL;
    }
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    struct tree *inverted = empty_tree(tree->model, &tree->options);
    for (guint i = 0; i < tree->roots->len; i++) {
        const struct tree_node *node = g_ptr_array_index(tree->roots, i);
        struct tree_node *root = add_root(inverted, node->name);
        while ((node = tree_next(node, true))) {
            g_ptr_array_set_size(path, (int)node->depth);
            if (!(node->flags & TREE_STUB))
                add_callers(inverted, root, node, depth, path);
            g_ptr_array_add(path, (void *)node);
        }
        finish_root(root);
    }
    return inverted;
}
