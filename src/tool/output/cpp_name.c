/* Reads names as compilers print them, such as "void ns::Class<int>::run(const T&) const [with T = float]". It needs
 * only their outermost brackets and their last "::", so this is no parser. */
#include "tool/output/cpp_name.h"

#include "tool/analyze/filter.h"
#include "tool/output/text.h"

#include <string.h>

static const char opening[] = "<([{";
static const char closing[] = ">)]}";

enum { LEAST_TELLING_WIDTH = 12 /* of arguments, a shorter piece says nothing */ };

/* The inside of an outermost pair of brackets. */
struct arguments {
    size_t start;
    size_t bytes;
    size_t width;
};

struct cpp_shape {
    bool is_cpp;
    const char *separator; /* the ">" or "," after the first name of a path or list; or NULL */
    size_t function;       /* an offset */
};

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* The bytes at `at` that look like brackets and are none: an operator's name, or an arrow. */
static size_t operator_bytes(const char *text, const char *at)
{
    if (!g_str_has_prefix(at, "operator") || (at > text && is_word_character(at[-1])))
        return g_str_has_prefix(at, "->") ? 2 : 0;
    const char *sign = at + strlen("operator");
    bool is_pair = g_str_has_prefix(sign, "()") || g_str_has_prefix(sign, "[]");
    return (size_t)(sign - at) + (is_pair ? 2 : strspn(sign, "<>=!+-*/%&|^~,"));
}

/* A lambda has no name of its own, so the function is the one around it. */
static bool names_a_function(const char *at)
{
    return (is_word_character(*at) || *at == '~') && !g_str_has_prefix(at, "operator()");
}

/* Appends to `found`; if that is NULL, it reads only the first name. */
static struct cpp_shape scan(const char *text, GArray *found)
{
    struct cpp_shape shape = { .is_cpp = strstr(text, "::") };
    const char *opener = NULL;
    size_t depth = 0;
    for (const char *at = text; shape.is_cpp && *at && (found || !shape.separator); at++) {
        size_t skipped = operator_bytes(text, at);
        if (skipped) {
            at += skipped - 1;
        } else if (strchr(opening, *at)) {
            opener = depth++ ? opener : at;
        } else if (depth && strchr(closing, *at)) {
            bool follows_a_name = opener > text && (opener[-1] != ' ' || *opener == '[' || *opener == '<');
            if (--depth || !found || !follows_a_name)
                continue;
            g_autofree char *inside = g_strndup(opener + 1, (size_t)(at - opener - 1));
            struct arguments arguments = { (size_t)(opener + 1 - text), strlen(inside), display_width(inside) };
            g_array_append_val(found, arguments);
        } else if (!depth) {
            shape.is_cpp = *at != '='; /* such as an event's fields */
            if (!shape.separator && (*at == '>' || *at == ','))
                shape.separator = at;
            if (g_str_has_prefix(at, "::") && (names_a_function(at + 2) || !shape.function))
                shape.function = (size_t)(at + 2 - text);
        }
    }
    return shape;
}

size_t cpp_name_find_function(const char *text, size_t *bytes)
{
    struct cpp_shape shape = scan(text, NULL);
    const char *function = text + shape.function;
    *bytes = operator_bytes(function, function);
    *bytes += strcspn(function + *bytes, "<([ :");
    return shape.is_cpp && !shape.separator ? shape.function : 0;
}

static size_t width_saved(const GArray *found, size_t widest)
{
    size_t saved = 0;
    for (guint i = 0; i < found->len; i++)
        saved += MAX(g_array_index(found, struct arguments, i).width, widest) - widest;
    return saved;
}

/* The start of `text`, an ellipsis, and the brackets that close what the start opened. */
static void append_start(GString *out, const char *text, size_t width)
{
    g_autoptr(GString) closers = g_string_new(NULL);
    const char *at = text;
    for (size_t used = 0; *at; at = g_utf8_next_char(at)) {
        const char *opener = strchr(opening, *at);
        used += (*at & 0x80 && g_unichar_iswide(g_utf8_get_char(at))) || opener ? 2 : 1;
        if (closers->len && *at == *closers->str && at[-1] != '-') {
            g_string_erase(closers, 0, 1);
            used--;
        } else if (used >= width) {
            break;
        } else if (opener) {
            g_string_prepend_c(closers, closing[opener - opening]);
        }
    }
    g_string_append(g_string_append(g_string_append_len(out, text, at - text), "…"), closers->str);
}

/* The longest lose the most. */
static void shorten_arguments(GString *text, const GArray *found, size_t width)
{
    size_t excess = display_width(text->str) - width;
    size_t widest = width;
    while (widest >= LEAST_TELLING_WIDTH && width_saved(found, widest) < excess)
        widest--;
    widest = widest < LEAST_TELLING_WIDTH ? 1 : widest;
    g_autoptr(GString) out = g_string_new(NULL);
    size_t copied = 0;
    for (guint i = 0; i < found->len; i++) {
        const struct arguments *arguments = &g_array_index(found, struct arguments, i);
        if (arguments->width <= widest)
            continue;
        g_string_append_len(out, text->str + copied, (gssize)(arguments->start - copied));
        append_start(out, text->str + arguments->start, widest);
        copied = arguments->start + arguments->bytes;
    }
    g_string_assign(text, g_string_append(out, text->str + copied)->str);
}

/* Cuts what precedes the function, and if that is not enough, what follows its name. */
static void shorten_around_function(GString *text, size_t width)
{
    size_t name_bytes;
    size_t function = cpp_name_find_function(text->str, &name_bytes);
    if (!function || display_width(text->str) <= width)
        return;
    /* What precedes two spaces is no part of the name, but its indent or the start of its line. */
    const char *gap = g_strrstr_len(text->str, (gssize)function, "  ");
    size_t indent = gap ? (size_t)(gap + 2 - text->str) : 0;
    g_autofree char *before = g_strndup(text->str + indent, function - indent);
    g_autoptr(GString) rest = g_string_new(text->str + function);
    if (indent + 1 + display_width(rest->str) > width && name_bytes < rest->len)
        g_string_append(g_string_truncate(rest, name_bytes), "…");
    size_t taken = indent + display_width(rest->str);
    append_shortened(g_string_truncate(text, indent), before, width > taken ? width - taken : 1);
    g_string_append(text, rest->str);
}

void cpp_name_shorten(GString *text, size_t width)
{
    hide_internal_namespace(text);
    if (text->len <= width || display_width(text->str) <= width)
        return;
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct arguments));
    if (!scan(text->str, found).is_cpp)
        return;
    shorten_arguments(text, found, width);
    if (display_width(text->str) <= width)
        return;
    g_autofree char *names = g_strdup(text->str);
    g_string_truncate(text, 0);
    for (const char *rest = names; *rest;) {
        const char *separator = scan(rest, NULL).separator;
        g_autoptr(GString) name = g_string_new_len(rest, separator ? separator - rest : -1);
        rest += name->len;
        shorten_around_function(name, width);
        g_string_append_len(g_string_append(text, name->str), rest, separator != NULL);
        rest += separator != NULL;
    }
}
