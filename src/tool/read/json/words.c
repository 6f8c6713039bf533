/* Every event looks up several words, so a small cache stands before the table. */
#include "tool/read/json/words.h"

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

static guint word_hash(gconstpointer word)
{
    return ((const struct word *)word)->hash;
}

static gboolean word_equal(gconstpointer left, gconstpointer right)
{
    const struct word *a = left;
    const struct word *b = right;
    return a->bytes == b->bytes && memcmp(a->text, b->text, a->bytes) == 0;
}

void words_init(struct words *words, struct model *model)
{
    *words = (struct words){ .model = model,
                             .set = g_hash_table_new(word_hash, word_equal),
                             .by_number = g_ptr_array_new_with_free_func(g_free) };
}

void words_clear(struct words *words)
{
    g_hash_table_unref(words->set);
    g_ptr_array_unref(words->by_number);
}

size_t cut_to_limit(struct model *model, const char *text, size_t bytes)
{
    if (bytes <= LAPSE_MAX_TEXT_BYTES)
        return bytes;
    model->problems[PROBLEM_CUT_TEXTS]++;
    const char *cut = g_utf8_find_prev_char(text + LAPSE_MAX_TEXT_BYTES - 3, text + LAPSE_MAX_TEXT_BYTES + 1);
    return cut ? (size_t)(cut - text) : LAPSE_MAX_TEXT_BYTES;
}

static struct word word_of(const char *text, size_t bytes)
{
    return (struct word){
        .text = text, .bytes = (uint32_t)bytes, .hash = (uint32_t)hash_text(0, text, bytes), .label = NO_ID
    };
}

static struct word *find_or_add(struct words *words, const struct word *sought)
{
    struct word *word = g_hash_table_lookup(words->set, sought);
    if (word)
        return word;
    /* The model replaces zero bytes, so the text that it keeps may be another word's. */
    const char *kept = model_text(words->model, sought->text, sought->bytes);
    struct word fresh = word_of(kept, strlen(kept));
    if (fresh.bytes != sought->bytes && (word = g_hash_table_lookup(words->set, &fresh)))
        return word;
    fresh.number = words->by_number->len + 1;
    word = g_memdup2(&fresh, sizeof fresh);
    g_ptr_array_add(words->by_number, word);
    g_hash_table_add(words->set, word);
    return word;
}

struct word *words_find(struct words *words, const char *text, size_t bytes)
{
    struct word sought = word_of(text, cut_to_limit(words->model, text, bytes));
    struct word **recent = &words->recent[sought.hash % RECENT_WORDS];
    if (!*recent || !word_equal(*recent, &sought))
        *recent = find_or_add(words, &sought);
    return *recent;
}
