#include "tool/read/left_out.h"

#include "tool/read/keys.h"

/* They are only shown, so a trace that has more loses nothing but their mention. */
enum { MOST_PATTERNS = 1024 };

void left_out_add_pattern(struct left_out *left_out, const char *pattern)
{
    if (!left_out->patterns)
        left_out->patterns = g_ptr_array_new();
    if (left_out->patterns->len < MOST_PATTERNS && !g_ptr_array_find(left_out->patterns, pattern, NULL))
        g_ptr_array_add(left_out->patterns, (void *)pattern);
}

void left_out_add_calls(struct left_out *left_out, uint32_t process, uint32_t label, uint64_t count)
{
    if (!left_out->short_calls)
        left_out->short_calls = keyed_table_new(g_free);
    struct short_calls *calls = keyed_table_ensure(left_out->short_calls, key_of_pair(process, label), sizeof *calls);
    *calls = (struct short_calls){ calls->key, process, label, calls->count + count };
}

static gint compare_calls(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const struct short_calls *)left)->key, ((const struct short_calls *)right)->key);
}

GList *left_out_list_calls(const struct left_out *left_out)
{
    return left_out->short_calls ? g_list_sort(g_hash_table_get_keys(left_out->short_calls), compare_calls) : NULL;
}

void left_out_clear(struct left_out *left_out)
{
    g_clear_pointer(&left_out->patterns, g_ptr_array_unref);
    g_clear_pointer(&left_out->short_calls, g_hash_table_unref);
}
