/* Each table maps an item to its id plus one. Texts are interned, so they compare by pointer. */
#include "tool/read/call_stacks.h"

#include "tool/read/keys.h"

#include <string.h>

/* Any item but a stack, with no padding to compare. */
struct item_key {
    uintptr_t words[4];
};

static guint item_hash(gconstpointer key)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < 4; i++)
        hash = (hash + ((const struct item_key *)key)->words[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return (guint)(hash >> 32);
}

static gboolean item_equal(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct item_key)) == 0;
}

struct call_stacks *call_stacks_new(void)
{
    struct call_stacks *all = g_new(struct call_stacks, 1);
    *all = (struct call_stacks){
        .functions = g_array_new(false, false, sizeof(struct sampled_function)),
        .frames = g_array_new(false, false, sizeof(struct sampled_frame)),
        .stacks = g_array_new(false, false, sizeof(struct call_stack)),
        .samplers = g_array_new(false, false, sizeof(struct sampler_facts)),
        .function_ids = g_hash_table_new_full(item_hash, item_equal, g_free, NULL),
        .frame_ids = g_hash_table_new_full(item_hash, item_equal, g_free, NULL),
        .sampler_ids = g_hash_table_new_full(item_hash, item_equal, g_free, NULL),
        .stack_ids = number_table_new(NULL),
    };
    return all;
}

void call_stacks_free(struct call_stacks *all)
{
    g_array_unref(all->functions);
    g_array_unref(all->frames);
    g_array_unref(all->stacks);
    g_array_unref(all->samplers);
    g_hash_table_unref(all->function_ids);
    g_hash_table_unref(all->frame_ids);
    g_hash_table_unref(all->sampler_ids);
    g_hash_table_unref(all->stack_ids);
    g_free(all);
}

static uint32_t find_or_add(GHashTable *ids, struct item_key key, GArray *items, const void *item)
{
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(ids, &key));
    if (!found) {
        found = g_array_append_vals(items, item, 1)->len;
        g_hash_table_insert(ids, g_memdup2(&key, sizeof key), GUINT_TO_POINTER(found));
    }
    return found - 1;
}

static uintptr_t text_key(const char *text)
{
    return *text ? (uintptr_t)text : 0;
}

uint32_t call_stacks_add_function(struct call_stacks *all, struct sampled_function function)
{
    struct item_key key = { { text_key(function.name), text_key(function.module), text_key(function.file),
                              function.line } };
    return find_or_add(all->function_ids, key, all->functions, &function);
}

uint32_t call_stacks_add_frame(struct call_stacks *all, struct sampled_frame frame)
{
    struct item_key key = { { frame.function, text_key(frame.file), frame.line } };
    struct sampled_frame called = { frame.function, frame.line, frame.file, false, all->frames->len };
    frame.source_line = find_or_add(all->frame_ids, key, all->frames, &called);
    key.words[3] = true;
    return frame.is_inlined ? find_or_add(all->frame_ids, key, all->frames, &frame) : frame.source_line;
}

uint32_t call_stacks_add_sampler(struct call_stacks *all, struct sampler_facts sampler)
{
    struct item_key key = { { text_key(sampler.method), text_key(sampler.note), (uintptr_t)sampler.period_ns } };
    return find_or_add(all->sampler_ids, key, all->samplers, &sampler);
}

uint32_t call_stacks_push(struct call_stacks *all, uint32_t callers, uint32_t frame)
{
    void *key = number_key(key_of_pair(callers, frame));
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(all->stack_ids, key));
    if (found)
        return found - 1;
    struct call_stack stack = { callers, frame, frame_at(all, frame)->function, .depth = 1 };
    if (callers == NO_STACK) {
        stack.is_cut = function_stands_for(function_at(all, stack.function), CUT_FUNCTION);
    } else {
        stack.depth += stack_at(all, callers)->depth;
        stack.is_cut = stack_at(all, callers)->is_cut;
    }
    g_hash_table_insert(all->stack_ids, key, GUINT_TO_POINTER(g_array_append_val(all->stacks, stack)->len));
    return all->stacks->len - 1;
}

char *call_stacks_methods(const struct call_stacks *all)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GString *methods = g_string_new(NULL);
    for (uint32_t id = 0; id < all->samplers->len; id++)
        if (g_hash_table_add(seen, (void *)sampler_at(all, id)->method))
            g_string_append_printf(methods, "%s%s", id ? ", " : "", sampler_at(all, id)->method);
    return g_string_free(methods, false);
}
