/* Ranks known words by edit distance, with those that contain the word close behind. Letter case is ignored. */
#include "tool/output/nearest.h"

#include <stdbool.h>
#include <string.h>

enum { LONGEST_COMPARED = 128, MOST_SUGGESTED = 3, MOST_LISTED = 8, NOT_NEAR = 1 << 20 };

struct candidate {
    const char *text;
    size_t distance;
};

/* Insertions, deletions, replacements and swaps of neighbours, over the first LONGEST_COMPARED bytes. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED);
    size_t b_length = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1] = { 0 };
    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            row[j] = i + j;
            if (!i || !j)
                continue;
            size_t gap = MIN(above[j], row[j - 1]) + 1;
            row[j] = MIN(gap, above[j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

static size_t distance_between(const char *word, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    size_t letters = strlen(word + strspn(word, "-"));
    size_t allowed = letters < 3 ? 0 : letters < 6 ? 1 : letters < 12 ? 2 : 3;
    if (strlen(lower) <= strlen(word) + allowed) {
        size_t distance = edit_distance(word, lower);
        if (distance <= allowed)
            return distance;
    }
    return letters >= 2 && strstr(lower, word) ? allowed + strlen(lower) : NOT_NEAR;
}

static int compare_candidates(gconstpointer left, gconstpointer right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    return a->distance != b->distance ? (a->distance > b->distance ? 1 : -1) : strcmp(a->text, b->text);
}

/* With no word, all are equally near. */
static GArray *rank(const char *word, const GPtrArray *known)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < known->len; i++) {
        if (!g_hash_table_add(seen, known->pdata[i]))
            continue;
        struct candidate candidate = { known->pdata[i], word ? distance_between(word, known->pdata[i]) : 0 };
        if (candidate.distance != NOT_NEAR)
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

static void append_list(GString *out, const GArray *candidates, guint count, const char *last_separator)
{
    for (guint i = 0; i < count; i++) {
        const char *text = g_array_index(candidates, struct candidate, i).text;
        const char *separator = i + 1 < count ? ", " : last_separator;
        g_string_append_printf(out, "%s'%.*s%s'", i ? separator : "", LONGEST_COMPARED, text,
                               strlen(text) > LONGEST_COMPARED ? "..." : "");
    }
}

char *suggest_nearest(const char *word, const GPtrArray *known)
{
    g_autoptr(GString) plain = g_string_ascii_down(g_string_new(word));
    g_string_replace(plain, "*", "", 0);
    g_autoptr(GArray) candidates = rank(plain->str, known);
    if (!candidates->len)
        return NULL;
    GString *out = g_string_new("Did you mean ");
    append_list(out, candidates, MIN(candidates->len, MOST_SUGGESTED), " or ");
    return g_string_free(g_string_append_c(out, '?'), FALSE);
}

char *list_some(const GPtrArray *known)
{
    g_autoptr(GArray) candidates = rank(NULL, known);
    bool has_more = candidates->len > MOST_LISTED;
    GString *out = g_string_new(NULL);
    append_list(out, candidates, MIN(candidates->len, MOST_LISTED), has_more ? ", " : " and ");
    if (has_more)
        g_string_append_printf(out, " and %u more", candidates->len - MOST_LISTED);
    return g_string_free(out, FALSE);
}
