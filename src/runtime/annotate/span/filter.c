#include "runtime/annotate/span/filter.h"

#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"

#include <lapse/layer.h>
#include <string.h>

enum { NO_LEVEL = 0, OFF = LAPSE_LEVEL_ERROR + 1 };

struct filter_word {
    const char *start;
    size_t bytes;
};

struct rule {
    struct filter_word target; /* empty for all targets */
    uint32_t level;            /* the least that passes */
};

static struct filter_word trimmed(const char *start, const char *end)
{
    while (start < end && strchr(" \t\r\n", *start))
        start++;
    while (end > start && strchr(" \t\r\n", end[-1]))
        end--;
    return (struct filter_word){ start, (size_t)(end - start) };
}

/* Not strncasecmp(), since in a Turkish locale "INFO" would not be "info". */
static bool spells(struct filter_word word, const char *lower)
{
    size_t i = 0;
    while (i < word.bytes && lower[i] && (word.start[i] | 0x20) == lower[i])
        i++;
    return i == word.bytes && !lower[i];
}

static uint32_t level_of(struct filter_word word)
{
    static const char *const names[] = { "trace", "debug", "info", "warn", "error", "off" };
    for (uint32_t level = LAPSE_LEVEL_TRACE; level <= OFF; level++) {
        if (spells(word, names[level - LAPSE_LEVEL_TRACE]))
            return level;
    }
    return spells(word, "warning") ? LAPSE_LEVEL_WARN : NO_LEVEL;
}

/* Reads the rule at `*cursor`, and moves past it. Returns false at the end. */
static bool next_rule(const char **cursor, struct rule *rule)
{
    *cursor += strspn(*cursor, ", \t\r\n");
    if (!**cursor)
        return false;
    const char *start = *cursor, *end = start + strcspn(start, ","),
               *equals = memchr(start, '=', (size_t)(end - start));
    *cursor = end;
    struct filter_word first = trimmed(start, equals ? equals : end);
    if (equals)
        *rule = (struct rule){ first, level_of(trimmed(equals + 1, end)) };
    else if (level_of(first))
        *rule = (struct rule){ { start, 0 }, level_of(first) };
    else
        *rule = (struct rule){ first, LAPSE_LEVEL_TRACE };
    return true;
}

bool lapse_filter_is_valid(const char *filter)
{
    for (struct rule rule; filter && next_rule(&filter, &rule);) {
        if (rule.level == NO_LEVEL)
            return false;
    }
    return true;
}

/* strchr() finds the terminator too, which is the match of the whole target. */
static bool covers(struct filter_word prefix, const char *target)
{
    return !prefix.bytes || (!strncmp(target, prefix.start, prefix.bytes) && strchr(".:/", target[prefix.bytes]));
}

bool lapse_filter_accepts(const char *filter, const char *target, uint32_t level)
{
    struct rule best = { .level = OFF };
    bool has_rules = false;
    for (struct rule rule; filter && next_rule(&filter, &rule); has_rules = true) {
        if (rule.target.bytes >= best.target.bytes && covers(rule.target, target))
            best = rule;
    }
    return !has_rules || level >= best.level;
}

const char *lapse_filter_keep(const char *filter)
{
    size_t bytes = strlen(filter) + 1;
    char *copy = lapse_os_keep(bytes);
    return copy ? memcpy(copy, filter, bytes) : NULL;
}

const char *lapse_filter_setting(const char *variable)
{
    struct lapse_os_uninterrupted saved;
    lapse_os_uninterrupted_begin(&saved);
    const char *filter = lapse_os_setting(variable);
    if (!lapse_filter_is_valid(filter)) {
        lapse_os_warn_prepare();
        lapse_os_warn("%s names an unknown level, so nothing is filtered out: %s.", variable,
                      lapse_strerror(LAPSE_ERROR_BAD_FILTER));
        filter = "";
    }
    lapse_os_uninterrupted_end(&saved);
    return filter;
}

static const char *_Atomic process_filter;

void lapse_span_filter_resolve(void)
{
    const char *filter = lapse_filter_setting("LAPSE_FILTER");
    process_filter = filter ? lapse_filter_keep(filter) : NULL;
}

bool lapse_span_filter_accepts(const char *target, uint32_t level)
{
    return lapse_filter_accepts(process_filter, target, level);
}
