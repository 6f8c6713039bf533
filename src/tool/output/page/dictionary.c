/* The page's texts, names and looks. viewer/src/data.ts reads them. */
#include "tool/output/page/dictionary.h"

#include "tool/output/page/json.h"

struct look {
    const char *category;
    uint32_t label;
    uint32_t color;
    uint32_t id; /* 0 until it has one */
};

struct dictionary {
    const struct model *model;
    struct json_list texts;
    struct json_list names;
    struct json_list looks;
    size_t longest_text_bytes;
    GHashTable *text_ids;
    GArray *name_ids;    /* of uint32_t, by the model's name */
    GArray *last_looks;  /* of struct look, by label: most labels only ever have one */
    GHashTable *dressed; /* a set of the struct look that have a category or a colour */
    GArray *plain_ids;   /* of uint32_t, by label: the looks that have neither */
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

/* The element at `index`, which starts as zero. */
static void *element(GArray *array, uint32_t index, size_t element_bytes)
{
    if (index >= array->len)
        g_array_set_size(array, index + 1);
    return array->data + index * element_bytes;
}

/* Closes the list's open item, and returns its number. A list that has refused an item takes no more. */
static uint32_t close_item(struct json_list *list)
{
    if (json_list_close(list))
        return list->count - 1;
    list->allowance_bytes = 0;
    return 0;
}

static uint32_t add_text(struct dictionary *dictionary, const char *text)
{
    if (!dictionary->texts.allowance_bytes)
        return 0;
    append_page_string(json_list_open(&dictionary->texts), text, dictionary->longest_text_bytes);
    return close_item(&dictionary->texts);
}

struct dictionary *dictionary_new(const struct model *model, size_t allowance_bytes)
{
    struct dictionary *dictionary = g_new(struct dictionary, 1);
    *dictionary = (struct dictionary){
        .model = model,
        .texts = json_list_new(allowance_bytes / 8 * 5),
        .names = json_list_new(allowance_bytes / 8),
        .looks = json_list_new(allowance_bytes / 4),
        .longest_text_bytes = allowance_bytes / 64,
        .text_ids = g_hash_table_new(NULL, NULL),
        .name_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
        .last_looks = g_array_new(FALSE, TRUE, sizeof(struct look)),
        .dressed = g_hash_table_new_full(look_hash, look_equal, g_free, NULL),
        .plain_ids = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
    };
    add_text(dictionary, "(left out to fit the page)");
    uint32_t empty = dictionary_text(dictionary, "");
    APPEND_NUMBERS(json_list_open(&dictionary->names), empty, 0);
    close_item(&dictionary->names);
    APPEND_NUMBERS(json_list_open(&dictionary->looks), 0, empty, 0, 0, empty, 0);
    close_item(&dictionary->looks);
    return dictionary;
}

void dictionary_free(struct dictionary *dictionary)
{
    json_list_clear(&dictionary->texts);
    json_list_clear(&dictionary->names);
    json_list_clear(&dictionary->looks);
    g_hash_table_unref(dictionary->text_ids);
    g_array_unref(dictionary->name_ids);
    g_array_unref(dictionary->last_looks);
    g_hash_table_unref(dictionary->dressed);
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
    uint32_t *id = element(dictionary->name_ids, name, sizeof *id);
    if (*id || !dictionary->names.allowance_bytes)
        return *id;
    const struct name *parts = model_name(dictionary->model, name);
    uint32_t domain = dictionary_text(dictionary, model_domain(dictionary->model, parts->domain));
    uint32_t text = dictionary_text(dictionary, parts->text);
    if (domain && text) {
        APPEND_NUMBERS(json_list_open(&dictionary->names), domain, text);
        *id = close_item(&dictionary->names);
    }
    return *id;
}

static uint32_t add_look(struct dictionary *dictionary, const struct look *look)
{
    const struct label *label = model_label(dictionary->model, look->label);
    uint32_t name = dictionary_name(dictionary, label->name);
    if (!name || !dictionary->looks.allowance_bytes)
        return 0;
    uint32_t file = dictionary_text(dictionary, label->file);
    uint32_t category = dictionary_text(dictionary, look->category ? look->category : "");
    APPEND_NUMBERS(json_list_open(&dictionary->looks), name, file, label->line, label->level, category, look->color);
    return close_item(&dictionary->looks);
}

static uint32_t plain_look(struct dictionary *dictionary, uint32_t label)
{
    uint32_t *id = element(dictionary->plain_ids, label, sizeof *id);
    if (!*id)
        *id = add_look(dictionary, &(struct look){ .label = label });
    return *id;
}

/* A program may give every event a colour of its own. That must not use up the room that its other names need. */
static uint32_t dressed_look(struct dictionary *dictionary, struct look look)
{
    const struct look *known = g_hash_table_lookup(dictionary->dressed, &look);
    if (known)
        return known->id;
    if (dictionary->looks.json->len < dictionary->looks.allowance_bytes / 2)
        look.id = add_look(dictionary, &look);
    if (!look.id)
        return plain_look(dictionary, look.label);
    g_hash_table_add(dictionary->dressed, g_memdup2(&look, sizeof look));
    return look.id;
}

uint32_t dictionary_look(struct dictionary *dictionary, uint32_t label, const struct attributes *attributes)
{
    if (!attributes || (!attributes->category && !attributes->color))
        return plain_look(dictionary, label);
    struct look look = { .category = attributes->category, .label = label, .color = attributes->color };
    struct look *last = element(dictionary->last_looks, label, sizeof *last);
    if (!look_equal(last, &look)) {
        look.id = dressed_look(dictionary, look);
        *last = look;
    }
    return last->id;
}

size_t dictionary_bytes(const struct dictionary *dictionary)
{
    return dictionary->texts.json->len + dictionary->names.json->len + dictionary->looks.json->len;
}

void dictionary_append(const struct dictionary *dictionary, GString *out)
{
    append_json_list(out, "texts", &dictionary->texts);
    append_json_list(out, "names", &dictionary->names);
    append_json_list(out, "looks", &dictionary->looks);
}
