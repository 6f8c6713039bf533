/* Names a call site after its literal, its function or both.
 *
 * A C++ function's __PRETTY_FUNCTION__ is shortened to the name that OpenUSD's reports use, so that the two can be
 * compared.
 *
 *     int ns::Grid<T, N>::Fill(U) [with U = char; T = float; int N = 3]
 *     ns::Grid<T, N>::Fill [with N = 3, T = float]
 */
#include "runtime/annotate/macros/site.h"
#include "runtime/support/scratch.h"

#define BINDINGS_START " [with "

static struct lapse_text between(const char *start, const char *end)
{
    return (struct lapse_text){ start, (size_t)(end - start) };
}

static const char *end_of(struct lapse_text text)
{
    return text.data + text.bytes;
}

/* Returns where `part` first starts, or the end of `text`. */
static const char *find(struct lapse_text text, struct lapse_text part)
{
    for (size_t at = 0; at + part.bytes <= text.bytes; at++)
        if (__builtin_memcmp(text.data + at, part.data, part.bytes) == 0)
            return text.data + at;
    return end_of(text);
}

static bool sorts_before(struct lapse_text one, struct lapse_text other)
{
    int order = __builtin_memcmp(one.data, other.data, one.bytes < other.bytes ? one.bytes : other.bytes);
    return order ? order < 0 : one.bytes < other.bytes;
}

/* The last word of `text`, where a space between brackets does not end a word. */
static struct lapse_text last_word(struct lapse_text text)
{
    const char *start = end_of(text);
    for (int depth = 0; start > text.data && (depth > 0 || start[-1] != ' '); start--)
        depth += (start[-1] == '>' || start[-1] == ')') - (start[-1] == '<' || start[-1] == '(');
    /* clang writes the stars of a return type against the name. */
    while (start < end_of(text) && (*start == '*' || *start == '&'))
        start++;
    return between(start, end_of(text));
}

/* As in OpenUSD, the first "::function" counts, so a constructor in a namespace is called after its class. */
static struct lapse_text qualify(struct lapse_text function, struct lapse_text declaration)
{
    const char *end = end_of(declaration);
    for (const char *at = declaration.data; (at = find(between(at, end), function)) != end; at++)
        if (at - declaration.data > 2 && at[-1] == ':' && at[-2] == ':')
            return between(last_word(between(declaration.data, at)).data, at + function.bytes);
    return function;
}

static bool has_template_parameter(struct lapse_text name, struct lapse_text parameter)
{
    const char *end = end_of(name);
    for (const char *at = name.data; (at = find(between(at, end), parameter)) != end; at++) {
        const char *after = at + parameter.bytes;
        bool opens = at - name.data >= 2 && (at[-1] == '<' || (at[-1] == ' ' && at[-2] == ','));
        if (opens && after < end && (*after == ',' || *after == '>'))
            return true;
    }
    return false;
}

struct binding {
    struct lapse_text parameter;
    struct lapse_text text; /* such as "N = 3" */
};

/* Of the bindings that `name` mentions, the one whose parameter sorts next after `previous`; or an empty one. */
static struct binding next_binding(struct lapse_text bindings, struct lapse_text name, struct lapse_text previous)
{
    struct binding best = { 0 };
    for (const char *start = bindings.data; start < end_of(bindings);) {
        const char *end = find(between(start, end_of(bindings)), lapse_text_of(";"));
        struct lapse_text parameter = last_word(between(start, find(between(start, end), lapse_text_of(" = "))));
        if (sorts_before(previous, parameter) && (!best.text.bytes || sorts_before(parameter, best.parameter)) &&
            has_template_parameter(name, parameter))
            best = (struct binding){ parameter, between(parameter.data, end) };
        start = end + 1;
    }
    return best;
}

static void append_bindings(struct lapse_builder *builder, struct lapse_text bindings, struct lapse_text name)
{
    struct binding binding = next_binding(bindings, name, lapse_text_of(""));
    for (const char *lead = BINDINGS_START; binding.text.bytes; lead = ", ") {
        lapse_builder_puts(builder, lead);
        lapse_builder_append(builder, binding.text.data, binding.text.bytes);
        binding = next_binding(bindings, name, binding.parameter);
        if (!binding.text.bytes)
            lapse_builder_puts(builder, "]");
    }
}

/* Takes no more room than `function` and `signature` together. */
static void append_function(struct lapse_builder *builder, const char *function, const char *signature)
{
    struct lapse_text whole = lapse_text_of(signature);
    struct lapse_text opening = lapse_text_of(BINDINGS_START);
    const char *bindings = find(whole, opening);
    struct lapse_text name = qualify(lapse_text_of(function), between(signature, bindings));
    lapse_builder_append(builder, name.data, name.bytes);
    if (between(bindings, end_of(whole)).bytes > opening.bytes)
        append_bindings(builder, between(bindings + opening.bytes, end_of(whole) - 1), name);
}

lapse_label lapse_site_make_label(const struct lapse_site *site)
{
    struct lapse_text name = lapse_text_of(site->name);
    if (!site->function)
        return lapse_record_label(0, name.data, name.bytes, site->file, site->line, 0);

    LAPSE_SCRATCH(scratch);
    struct lapse_builder builder = lapse_scratch_builder(
        &scratch, lapse_text_bytes(site->function) + lapse_text_bytes(site->signature) + name.bytes + sizeof " ()");
    if (site->signature)
        append_function(&builder, site->function, site->signature);
    else
        lapse_builder_puts(&builder, site->function);
    if (site->name) {
        lapse_builder_puts(&builder, " (");
        lapse_builder_puts(&builder, site->name);
        lapse_builder_puts(&builder, ")");
    }
    return lapse_record_label(0, builder.text, builder.bytes, site->file, site->line, 0);
}
