/* Matches without making any text, since a name may be long and the caller may be a signal handler. */
#include "runtime/record/names/patterns.h"

#include "runtime/os/memory.h"

#include <stdint.h>
#include <string.h>

#define INTERNAL_NAMESPACE "pxrInternal_"

enum { REPLACEMENT_CHARACTER = 0xFFFD };

const struct lapse_patterns *lapse_patterns_from_list(const char *list)
{
    struct lapse_patterns *patterns = list ? lapse_os_keep(sizeof *patterns + strlen(list) + 1) : NULL;
    if (!patterns)
        return NULL;
    for (const char *at = list; *at; at++) {
        bool is_quoted = *at == '\\' && at[1];
        at += is_quoted;
        patterns->text[patterns->bytes++] = (char)(*at == ',' && !is_quoted ? '\0' : *at);
    }
    patterns->bytes++;
    return patterns;
}

const struct lapse_patterns *lapse_patterns_from_array(const char *const *array, const struct lapse_patterns *earlier)
{
    size_t bytes = 0;
    bool is_same = earlier != NULL;
    for (const char *const *each = array; each && *each; bytes += strlen(*each++) + 1)
        is_same = is_same && bytes < earlier->bytes && strcmp(earlier->text + bytes, *each) == 0;
    if (is_same && bytes == earlier->bytes)
        return earlier;
    struct lapse_patterns *patterns = bytes ? lapse_os_keep(sizeof *patterns + bytes) : NULL;
    for (; patterns && *array; patterns->bytes += strlen(*array++) + 1)
        memcpy(patterns->text + patterns->bytes, *array, strlen(*array));
    return patterns;
}

/* Reads a character, and moves past it. A zero byte, and each byte that is not UTF-8, is U+FFFD, as it is to a reader.
 */
static uint32_t take_character(const char **text, const char *end)
{
    static const uint32_t least[] = { 1, 0x80, 0x800, 0x10000 };
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    unsigned trailing = (*bytes >= 0xC0) + (*bytes >= 0xE0) + (*bytes >= 0xF0);
    if ((*bytes & 0xC0) == 0x80 || *bytes >= 0xF8 || (ptrdiff_t)trailing > end - *text)
        return REPLACEMENT_CHARACTER;
    uint32_t code = trailing ? *bytes & 0x3FU >> trailing : *bytes;
    for (unsigned i = 1; i <= trailing; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return REPLACEMENT_CHARACTER;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code < least[trailing] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return REPLACEMENT_CHARACTER;
    *text += trailing;
    return code;
}

/* What is left of one way to write a name. */
struct spelling {
    const char *domain; /* terminated, and followed by a slash; or NULL */
    const char *name;
    const char *end;
    bool hides_namespace;
};

static bool is_in_identifier(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* What follows the internal namespace that starts at `name`; or `name`, if none does. */
static const char *past_namespace(const char *name, const char *end)
{
    const char *at = name + strlen(INTERNAL_NAMESPACE);
    if (end - name < (ptrdiff_t)strlen(INTERNAL_NAMESPACE) ||
        memcmp(name, INTERNAL_NAMESPACE, (size_t)(at - name)) != 0)
        return name;
    while (at < end && is_in_identifier(*at))
        at++;
    return end - at >= 2 && at[0] == ':' && at[1] == ':' ? past_namespace(at + 2, end) : name;
}

/* Returns 0 at the end. */
static uint32_t take_from(struct spelling *rest)
{
    if (rest->domain && *rest->domain)
        return take_character(&rest->domain, rest->domain + strnlen(rest->domain, sizeof(uint32_t)));
    if (rest->domain) {
        rest->domain = NULL;
        return '/';
    }
    if (rest->hides_namespace)
        rest->name = past_namespace(rest->name, rest->end);
    return rest->name < rest->end ? take_character(&rest->name, rest->end) : 0;
}

/* After a mismatch, the last star takes one more character. Earlier stars never need to. */
static bool matches(const char *pattern, struct spelling rest)
{
    const char *end = pattern + strlen(pattern), *after_star = NULL;
    struct spelling after_starred = rest;
    for (;;) {
        if (*pattern == '*') {
            after_star = ++pattern;
            after_starred = rest;
            continue;
        }
        uint32_t wanted = *pattern ? take_character(&pattern, end) : 0, found = take_from(&rest);
        if (!wanted && !found)
            return true;
        if (found && (wanted == found || wanted == '?'))
            continue;
        if (!after_star || !take_from(&after_starred))
            return false;
        pattern = after_star;
        rest = after_starred;
    }
}

bool lapse_patterns_match(const struct lapse_patterns *patterns, const char *domain, const char *name, size_t bytes)
{
    if (!patterns)
        return false;
    name = bytes ? name : "";
    for (const char *each = patterns->text; each < patterns->text + patterns->bytes; each += strlen(each) + 1)
        for (int hides = 0; hides < 2; hides++)
            if (matches(each, (struct spelling){ NULL, name, name + bytes, hides }) ||
                (*domain && strchr(each, '/') && matches(each, (struct spelling){ domain, name, name + bytes, hides })))
                return true;
    return false;
}
