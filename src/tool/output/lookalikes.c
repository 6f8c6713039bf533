#include "tool/output/lookalikes.h"

#include <stdbool.h>
#include <string.h>

enum { MOST_WORDS = 3 };

struct lookalike {
    const char *name;
    const char *shown;
    GString *words;
};

static int by_shown_then_name(gconstpointer left, gconstpointer right)
{
    const struct lookalike *a = left, *b = right;
    return strcmp(a->shown, b->shown) ?: strcmp(a->name, b->name);
}

static bool is_in_word(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte & 0x80;
}

/* The end of the word at `offset`, or of the single sign that is there. */
static size_t word_end(const char *name, size_t offset)
{
    size_t end = offset;
    while (is_in_word(name[end]))
        end++;
    return end == offset && name[end] ? end + 1 : end;
}

/* Gives each of a sorted group its word at the first place where any two differ, and goes on with those that share it.
 */
static void add_words(struct lookalike *group, size_t count, int most_words)
{
    if (count < 2 || !most_words)
        return;
    size_t shared = 0;
    while (group[0].name[shared] == group[count - 1].name[shared])
        shared++;
    size_t start = shared;
    while (start && is_in_word(group[0].name[start - 1]))
        start--;
    for (size_t first = 0, next; first < count; first = next) {
        const char *name = group[first].name;
        size_t end = word_end(name, shared);
        for (next = first;
             next < count && word_end(group[next].name, shared) == end && memcmp(group[next].name, name, end) == 0;
             next++)
            if (end > start)
                g_string_append_len(g_string_append_c(group[next].words, ' '), name + start, (gssize)(end - start));
        add_words(group + first, next - first, most_words - 1);
    }
}

GHashTable *lookalikes_tell_apart(GHashTable *shown)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct lookalike));
    GHashTableIter each;
    g_hash_table_iter_init(&each, shown);
    for (void *name, *text; g_hash_table_iter_next(&each, &name, &text);)
        g_array_append_vals(all, &(struct lookalike){ name, text, g_string_new(NULL) }, 1);
    g_array_sort(all, by_shown_then_name);
    struct lookalike *items = (void *)all->data;
    for (size_t first = 0, next = 0; first < all->len; first = next) {
        while (next < all->len && g_str_equal(items[next].shown, items[first].shown))
            next++;
        add_words(items + first, next - first, MOST_WORDS);
    }
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < all->len; i++) {
        char *found = g_string_free(items[i].words, !items[i].words->len);
        if (found)
            g_hash_table_insert(words, (char *)items[i].name, found);
    }
    return words;
}
