/* Finds an event's group. Numbers of different widths are one value, as they are in a report. */
#include "tool/analyze/groups.h"

#include <string.h>

static guint hash_group(gconstpointer item)
{
    const struct group *group = item;
    const struct lapse_value *value = &group->value;
    uint64_t bits = value->type == LAPSE_TYPE_STRING ? g_str_hash(value->as.string) : value->as.u64;
    return (guint)((bits * 31 + group->name) * 0x9E3779B97F4A7C15U >> 32);
}

static gboolean is_same_group(gconstpointer left, gconstpointer right)
{
    const struct group *a = left;
    const struct group *b = right;
    if (a->name != b->name || a->value.type != b->value.type || a->is_overflow != b->is_overflow)
        return false;
    return a->value.type == LAPSE_TYPE_STRING ? g_str_equal(a->value.as.string, b->value.as.string)
                                              : a->value.as.u64 == b->value.as.u64;
}

static void free_row(void *item)
{
    struct group *group = item;
    if (group->value.type == LAPSE_TYPE_STRING)
        g_free((char *)group->value.as.string);
    g_free(group);
}

static enum group_kind kind_of_key(const char *key)
{
    static const char *const kinds[] = { "site", "category", "color" };
    enum group_kind kind = GROUP_SITE;
    while (kind < GROUP_FIELD && g_strcmp0(key, kinds[kind]))
        kind++;
    return kind;
}

const char *group_key_field(const char *key)
{
    if (!key || kind_of_key(key) != GROUP_FIELD)
        return NULL;
    return g_str_has_prefix(key, "field:") ? key + strlen("field:") : key;
}

void groups_init(struct groups *groups, const struct model *model, const char *key, size_t row_bytes,
                 GDestroyNotify clear_row)
{
    *groups = (struct groups){ .model = model,
                               .kind = kind_of_key(key),
                               .clear_row = clear_row,
                               .field = group_key_field(key),
                               .row_bytes = row_bytes,
                               .rows = g_ptr_array_new_with_free_func(free_row),
                               .index = g_hash_table_new(hash_group, is_same_group) };
}

void groups_clear(struct groups *groups)
{
    for (guint i = 0; groups->clear_row && i < groups->rows->len; i++)
        groups->clear_row(groups->rows->pdata[i]);
    g_hash_table_unref(groups->index);
    g_ptr_array_unref(groups->rows);
}

static struct lapse_value field_value(const char *key, const struct attributes *attributes)
{
    struct lapse_value value = { 0 };
    for (uint32_t i = 0; key && i < attributes->field_count; i++)
        if (g_str_equal(attributes->fields[i].key, key))
            value = attributes->fields[i].value;
    if (value.type == LAPSE_TYPE_I32 || value.type == LAPSE_TYPE_U32 ||
        (value.type == LAPSE_TYPE_U64 && value.as.i64 >= 0))
        value.type = LAPSE_TYPE_I64;
    return value;
}

static struct lapse_value value_of(const struct groups *groups, uint32_t label, const struct attributes *attributes)
{
    if (groups->kind == GROUP_SITE)
        return (struct lapse_value){ .type = LAPSE_TYPE_U32, .as.u64 = label };
    if (attributes && groups->kind == GROUP_CATEGORY && attributes->category)
        return (struct lapse_value){ LAPSE_TYPE_STRING, (uint32_t)strlen(attributes->category),
                                     .as.string = attributes->category };
    if (attributes && groups->kind == GROUP_COLOR && attributes->color)
        return (struct lapse_value){ .type = LAPSE_TYPE_U32, .as.u64 = attributes->color };
    return attributes && groups->kind == GROUP_FIELD ? field_value(groups->field, attributes)
                                                     : (struct lapse_value){ 0 };
}

void *groups_row(struct groups *groups, uint32_t label, const struct attributes *attributes)
{
    struct group wanted = { .name = model_label(groups->model, label)->name,
                            .value = value_of(groups, label, attributes) };
    struct group *row = g_hash_table_lookup(groups->index, &wanted);
    if (!row && wanted.value.type && groups->rows->len >= MOST_GROUPS) {
        wanted = (struct group){ .name = wanted.name, .is_overflow = true };
        row = g_hash_table_lookup(groups->index, &wanted);
    }
    if (row)
        return row;
    row = g_malloc0(groups->row_bytes);
    *row = wanted;
    if (wanted.value.type == LAPSE_TYPE_STRING)
        row->value.as.string = g_memdup2(wanted.value.as.string, wanted.value.string_bytes + 1);
    g_ptr_array_add(groups->rows, row);
    g_hash_table_add(groups->index, row);
    return row;
}
