/* The page's texts, names and looks. viewer/src/data.ts reads them. */
#include "tool/output/page/dictionary.h"

#include "tool/output/cpp_name.h"
#include "tool/output/page/list.h"
#include "tool/read/keys.h"

#include <string.h>

struct look {
    const char *category;
    uint32_t label;
    uint32_t color;
    uint32_t id; /* 0 until it has one */
};

struct dictionary {
    const struct model *model;
    struct bounded_list texts;
    struct bounded_list names;
    struct bounded_list looks;
    size_t longest_text_bytes;
    GHashTable *text_ids;
    GArray *name_ids;   /* of uint32_t, by the model's name */
    GArray *last_looks; /* of struct look, by label: most labels only ever have one */
    GHashTable *styled; /* a set of the struct look that have a category or a colour */
    GArray *plain_ids;  /* of uint32_t, by label: the looks that have neither */
};

static guint look_hash(gconstpointer key)
{
    const struct look *look = key;
    return (g_direct_hash(look->category) * 31 + look->color) * 1000003 + look->label;
}

static gboolean look_equal(gconstpointer left, gconstpointer right)
{
    const struct look *a = left;
    const struct look *b = right;
    return a->label == b->label && a->color == b->color && a->category == b->category;
}

/* Closes the list's open item, and returns its number, or 0 if it did not fit. */
static uint32_t close_item(struct bounded_list *list)
{
    return list_close_item(list) ? list->count - 1 : 0;
}

/* For a C++ name: its short form, as what comes before the function, the function, and what comes after. */
static void write_short_form(json_writer *json, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) shown = g_string_new(valid);
    cpp_name_shorten(shown, WIDEST_CPP_NAME);
    size_t bytes;
    size_t function = cpp_name_find_function(shown->str, &bytes);
    if ((!function && g_str_equal(shown->str, valid)) || shown->len > 4 * (size_t)WIDEST_CPP_NAME)
        return;
    g_autofree char *before = g_strndup(shown->str, function);
    json_string(json, NULL, before);
    g_autofree char *name = g_strndup(shown->str + function, function ? bytes : shown->len);
    json_string(json, NULL, name);
    json_string(json, NULL, shown->str + function + strlen(name));
}

static uint32_t add_text(struct dictionary *dictionary, const char *text)
{
    if (!dictionary->texts.limit_bytes)
        return 0;
    write_bounded_string(list_open_item(&dictionary->texts), NULL, text, dictionary->longest_text_bytes);
    write_short_form(dictionary->texts.json, text);
    return close_item(&dictionary->texts);
}

struct dictionary *dictionary_new(const struct model *model, size_t allowance_bytes)
{
    struct dictionary *dictionary = g_new(struct dictionary, 1);
    *dictionary = (struct dictionary){
        .model = model,
        .texts = list_open(json_new(JSON_IN_HTML), NULL, allowance_bytes / 8 * 5),
        .names = list_open(json_new(JSON_IN_HTML), NULL, allowance_bytes / 8),
        .looks = list_open(json_new(JSON_IN_HTML), NULL, allowance_bytes / 4),
        .longest_text_bytes = allowance_bytes / 64,
        .text_ids = g_hash_table_new(NULL, NULL),
        .name_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
        .last_looks = g_array_new(FALSE, TRUE, sizeof(struct look)),
        .styled = g_hash_table_new_full(look_hash, look_equal, g_free, NULL),
        .plain_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
    };
    add_text(dictionary, "(left out to fit the page)");
    uint32_t empty = dictionary_text(dictionary, "");
    WRITE_NUMBERS(list_open_item(&dictionary->names), empty, 0);
    close_item(&dictionary->names);
    WRITE_NUMBERS(list_open_item(&dictionary->looks), 0, empty, 0, 0, empty, 0);
    close_item(&dictionary->looks);
    return dictionary;
}

void dictionary_free(struct dictionary *dictionary)
{
    json_free(dictionary->texts.json);
    json_free(dictionary->names.json);
    json_free(dictionary->looks.json);
    g_hash_table_unref(dictionary->text_ids);
    g_array_unref(dictionary->name_ids);
    g_array_unref(dictionary->last_looks);
    g_hash_table_unref(dictionary->styled);
    g_array_unref(dictionary->plain_ids);
    g_free(dictionary);
}

uint32_t dictionary_text(struct dictionary *dictionary, const char *text)
{
    if (!*text)
        text = "";
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(dictionary->text_ids, text));
    if (!id && (id = add_text(dictionary, text)))
        g_hash_table_insert(dictionary->text_ids, (gpointer)text, GUINT_TO_POINTER(id));
    return id;
}

uint32_t dictionary_name(struct dictionary *dictionary, uint32_t name)
{
    uint32_t *id = ARRAY_ITEM(dictionary->name_ids, uint32_t, name);
    if (*id || !dictionary->names.limit_bytes)
        return *id;
    const struct name *parts = model_name(dictionary->model, name);
    uint32_t domain = dictionary_text(dictionary, model_domain(dictionary->model, parts->domain));
    uint32_t text = dictionary_text(dictionary, parts->text);
    if (domain && text) {
        WRITE_NUMBERS(list_open_item(&dictionary->names), domain, text);
        *id = close_item(&dictionary->names);
    }
    return *id;
}

static uint32_t add_look(struct dictionary *dictionary, const struct look *look)
{
    const struct label *label = model_label(dictionary->model, look->label);
    uint32_t name = dictionary_name(dictionary, label->name);
    if (!name || !dictionary->looks.limit_bytes)
        return 0;
    uint32_t file = dictionary_text(dictionary, label->file);
    uint32_t category = dictionary_text(dictionary, look->category ? look->category : "");
    WRITE_NUMBERS(list_open_item(&dictionary->looks), name, file, label->line, label->level, category, look->color);
    return close_item(&dictionary->looks);
}

static uint32_t plain_look(struct dictionary *dictionary, uint32_t label)
{
    uint32_t *id = ARRAY_ITEM(dictionary->plain_ids, uint32_t, label);
    if (!*id)
        *id = add_look(dictionary, &(struct look){ .label = label });
    return *id;
}

/* A program may give every event a colour of its own. Such looks may fill only half of the list; then events lose their
 * colour. */
static uint32_t styled_look(struct dictionary *dictionary, struct look look)
{
    const struct look *known = g_hash_table_lookup(dictionary->styled, &look);
    if (known)
        return known->id;
    if (dictionary->looks.json->text->len < dictionary->looks.limit_bytes / 2)
        look.id = add_look(dictionary, &look);
    if (!look.id)
        return plain_look(dictionary, look.label);
    g_hash_table_add(dictionary->styled, g_memdup2(&look, sizeof look));
    return look.id;
}

uint32_t dictionary_look(struct dictionary *dictionary, uint32_t label, const struct attributes *attributes)
{
    if (!attributes || (!attributes->category && !attributes->color))
        return plain_look(dictionary, label);
    struct look look = { .category = attributes->category, .label = label, .color = attributes->color };
    struct look *last = ARRAY_ITEM(dictionary->last_looks, struct look, label);
    if (!look_equal(last, &look)) {
        look.id = styled_look(dictionary, look);
        *last = look;
    }
    return last->id;
}

size_t dictionary_bytes(const struct dictionary *dictionary)
{
    return dictionary->texts.json->text->len + dictionary->names.json->text->len + dictionary->looks.json->text->len;
}

void dictionary_append(const struct dictionary *dictionary, json_writer *json)
{
    g_string_append_printf(json_next(json, "texts"), "%s]", dictionary->texts.json->text->str);
    g_string_append_printf(json_next(json, "names"), "%s]", dictionary->names.json->text->str);
    g_string_append_printf(json_next(json, "looks"), "%s]", dictionary->looks.json->text->str);
}
