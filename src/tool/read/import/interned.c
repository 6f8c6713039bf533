/* Every event looks up several strings, so a small cache stands before the table. */
#include "tool/read/import/interned.h"

#include "format/format.h"

#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t piece)
{
    hash = (hash ^ piece) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

uint64_t hash_text(uint64_t seed, const char *text, size_t bytes)
{
    uint64_t hash = mix(seed, bytes);
    uint64_t piece;
    for (; bytes >= sizeof piece; text += sizeof piece, bytes -= sizeof piece) {
        memcpy(&piece, text, sizeof piece);
        hash = mix(hash, piece);
    }
    for (piece = 0; bytes; bytes--)
        piece = piece << 8 | (uint8_t)*text++;
    return mix(hash, piece);
}

static guint interned_hash(gconstpointer string)
{
    return ((const struct interned *)string)->hash;
}

static gboolean interned_equal(gconstpointer left, gconstpointer right)
{
    const struct interned *a = left;
    const struct interned *b = right;
    return a->bytes == b->bytes && memcmp(a->text, b->text, a->bytes) == 0;
}

void strings_init(struct string_table *strings, struct model *model)
{
    *strings = (struct string_table){ .model = model,
                                      .set = g_hash_table_new(interned_hash, interned_equal),
                                      .by_number = g_ptr_array_new_with_free_func(g_free) };
}

void strings_clear(struct string_table *strings)
{
    g_hash_table_unref(strings->set);
    g_ptr_array_unref(strings->by_number);
}

size_t cut_to_limit(struct model *model, const char *text, size_t bytes)
{
    if (bytes <= LAPSE_MAX_TEXT_BYTES)
        return bytes;
    model->problems[PROBLEM_CUT_TEXTS]++;
    const char *cut = g_utf8_find_prev_char(text + LAPSE_MAX_TEXT_BYTES - 3, text + LAPSE_MAX_TEXT_BYTES + 1);
    return cut ? (size_t)(cut - text) : LAPSE_MAX_TEXT_BYTES;
}

static struct interned interned_of(const char *text, size_t bytes)
{
    return (struct interned){
        .text = text, .bytes = (uint32_t)bytes, .hash = (uint32_t)hash_text(0, text, bytes), .label = NO_ID
    };
}

static struct interned *find_or_add(struct string_table *strings, const struct interned *sought)
{
    struct interned *string = g_hash_table_lookup(strings->set, sought);
    if (string)
        return string;
    /* The model replaces zero bytes, so the text that it keeps may be another string's. */
    const char *kept = model_text(strings->model, sought->text, sought->bytes);
    struct interned fresh = interned_of(kept, strlen(kept));
    if (fresh.bytes != sought->bytes && (string = g_hash_table_lookup(strings->set, &fresh)))
        return string;
    fresh.number = strings->by_number->len + 1;
    string = g_memdup2(&fresh, sizeof fresh);
    g_ptr_array_add(strings->by_number, string);
    g_hash_table_add(strings->set, string);
    return string;
}

struct interned *strings_intern(struct string_table *strings, const char *text, size_t bytes)
{
    struct interned sought = interned_of(text, cut_to_limit(strings->model, text, bytes));
    struct interned **recent = &strings->recent[sought.hash % RECENT_STRINGS];
    if (!*recent || !interned_equal(*recent, &sought))
        *recent = find_or_add(strings, &sought);
    return *recent;
}

struct interned *strings_intern_text(struct string_table *strings, const char *text)
{
    return strings_intern(strings, text, strlen(text));
}

struct interned *strings_intern_number(struct string_table *strings, int64_t number)
{
    char digits[24];
    return strings_intern(strings, digits, (size_t)g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number));
}
