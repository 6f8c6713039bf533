/* Parses conditions, and compares fields with them. A number compares by value, whatever its type or spelling. */
#include "tool/analyze/filters/conditions.h"

#include "tool/analyze/filters/expression.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* How a field's value stands to a condition's. An operator is the set of those that it accepts. */
enum relation { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8, UNEQUAL = LESS | GREATER | UNORDERED };

/* Every 64-bit integer and every double is exact in a long double. */
typedef long double exact_number;

struct condition {
    char *key;
    char *text;
    exact_number number; /* NaN if the text is none */
    unsigned accepted;
};

struct conditions {
    size_t count;
    struct condition items[];
};

static exact_number parse_number(const char *text)
{
    char *end;
    const char *digits = text + (*text == '-');
    errno = 0;
    uint64_t whole = g_ascii_strtoull(digits, &end, g_ascii_strncasecmp(digits, "0x", 2) ? 10 : 16);
    if (g_ascii_isdigit(*digits) && !*end && !errno)
        return digits == text ? (exact_number)whole : -(exact_number)whole;
    double real = g_ascii_strtod(text, &end);
    return end != text && !*end ? real : NAN;
}

static bool parse_value(struct condition *condition, const char *expression, const char *place, GError **error)
{
    place += strspn(place, " ");
    char *text = g_strchomp(g_strdup(place));
    size_t length = strlen(text);
    bool is_quoted = length >= 2 && strchr("\"'", *text) && text[length - 1] == *text;
    condition->text = is_quoted ? g_strndup(text + 1, length - 2) : g_strdup(text);
    g_free(text);
    condition->number = is_quoted ? NAN : parse_number(condition->text);
    const char *joint = is_quoted ? NULL : strstr(place, " && ") ?: strstr(place, " || ");
    if (joint)
        return expression_refuse(error, "--where", expression, joint + 1,
                                 "give --where once for each condition, or put the value in quotes");
    if (condition->accepted != EQUAL && condition->accepted != UNEQUAL && isnan(condition->number))
        return expression_refuse(error, "--where", expression, place, "<, <=, > and >= need a number after them");
    if (!length || strchr("<=>", *place))
        return expression_refuse(error, "--where", expression, place,
                                 "a value is needed here. Put one that is empty, or starts with <, = or >, in quotes");
    return true;
}

static bool parse(struct condition *condition, const char *expression, GError **error)
{
    static const struct {
        const char *sign;
        unsigned accepted;
    } operators[] = { { "!=", UNEQUAL }, { "<=", LESS | EQUAL }, { ">=", GREATER | EQUAL }, { "==", EQUAL },
                      { "=", EQUAL },    { "<", LESS },          { ">", GREATER } };
    const char *place = expression;
    for (; *place; place++) {
        for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
            if (!g_str_has_prefix(place, operators[i].sign))
                continue;
            condition->key = g_strstrip(g_strndup(expression, (size_t)(place - expression)));
            condition->accepted = operators[i].accepted;
            if (!*condition->key)
                return expression_refuse(error, "--where", expression, place, "a field's key must come first");
            return parse_value(condition, expression, place + strlen(operators[i].sign), error);
        }
    }
    return expression_refuse(error, "--where", expression, place,
                             "one of = != < <= > >= is needed, and a value. Quote it for the shell, as in 'rows>100'");
}

conditions *conditions_parse(const char *const *expressions, GError **error)
{
    size_t count = expressions ? g_strv_length((char **)expressions) : 0;
    g_autoptr(conditions) all = g_malloc0(sizeof *all + count * sizeof *all->items);
    all->count = count;
    for (size_t i = 0; i < count; i++)
        if (!parse(&all->items[i], expressions[i], error))
            return NULL;
    return g_steal_pointer(&all);
}

void conditions_free(conditions *all)
{
    for (size_t i = 0; i < all->count; i++) {
        g_free(all->items[i].key);
        g_free(all->items[i].text);
    }
    g_free(all);
}

const char *conditions_key(const conditions *all, size_t index)
{
    return all->items[index].key;
}

static enum relation relate_numbers(exact_number a, exact_number b)
{
    return a < b ? LESS : a > b ? GREATER : a == b ? EQUAL : UNORDERED;
}

static enum relation relate(const struct lapse_value *value, const struct condition *condition)
{
    switch (value->type) {
    case LAPSE_TYPE_I32:
    case LAPSE_TYPE_I64:
        return relate_numbers(value->as.i64, condition->number);
    case LAPSE_TYPE_U32:
    case LAPSE_TYPE_U64:
        return relate_numbers(value->as.u64, condition->number);
    case LAPSE_TYPE_F32:
        return relate_numbers((float)value->as.f64, (float)condition->number);
    case LAPSE_TYPE_F64:
        return relate_numbers(value->as.f64, (double)condition->number);
    case LAPSE_TYPE_BOOL:
        return g_str_equal(condition->text, value->as.u64 ? "true" : "false")
                   ? EQUAL
                   : relate_numbers(value->as.u64 != 0, condition->number);
    case LAPSE_TYPE_STRING:
        /* "1.10" is another text than "1.1", but some producers write every number as a text, which must have order. */
        if (condition->accepted != EQUAL && condition->accepted != UNEQUAL)
            return relate_numbers(parse_number(value->as.string), condition->number);
        return g_str_equal(value->as.string, condition->text) ? EQUAL : UNORDERED;
    default:
        return UNORDERED;
    }
}

static bool holds(const struct condition *condition, const struct attributes *attributes)
{
    unsigned found = 0;
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++)
        if (g_str_equal(attributes->fields[i].key, condition->key))
            found |= relate(&attributes->fields[i].value, condition);
    return found & condition->accepted && !(condition->accepted == UNEQUAL && found & EQUAL);
}

static bool an_alternative_holds(const conditions *all, const struct condition *condition,
                                 const struct attributes *attributes)
{
    for (const struct condition *other = all->items; other < all->items + all->count; other++)
        if (other != condition && other->accepted == EQUAL && condition->accepted == EQUAL &&
            g_str_equal(other->key, condition->key) && holds(other, attributes))
            return true;
    return false;
}

bool conditions_hold(const conditions *all, const struct attributes *attributes)
{
    for (const struct condition *condition = all->items; condition < all->items + all->count; condition++)
        if (!holds(condition, attributes) && !an_alternative_holds(all, condition, attributes))
            return false;
    return true;
}
