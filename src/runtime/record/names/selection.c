/* Matches domains and names against the environment's choice. */
#include "runtime/record/names/selection.h"

#include "runtime/os/memory.h"
#include "runtime/os/process.h"

#include <string.h>

static const char *only_domains, *excluded_domains, *capture_range;
static const struct lapse_patterns *excluded_names;

/* It is copied because some programs write over their environment, to change the title that ps shows. */
static const char *copy_setting(const char *name)
{
    const char *value = lapse_os_setting(name);
    char *copy = value ? lapse_os_keep(strlen(value) + 1) : NULL;
    return copy ? memcpy(copy, value, strlen(value) + 1) : NULL;
}

void lapse_selection_read(void)
{
    static bool is_read;
    if (is_read)
        return;
    only_domains = copy_setting("LAPSE_DOMAINS");
    excluded_domains = copy_setting("LAPSE_EXCLUDE_DOMAINS");
    capture_range = copy_setting("LAPSE_CAPTURE_RANGE");
    excluded_names = lapse_patterns_from_list(lapse_os_setting("LAPSE_EXCLUDE_NAMES"));
    is_read = true;
}

const struct lapse_patterns *lapse_selection_excluded_names(void)
{
    return excluded_names;
}

bool lapse_selection_has_capture_range(void)
{
    return capture_range != NULL;
}

static bool is_listed(const char *list, const char *domain)
{
    for (const char *at = list;; at++) {
        const char *rest = domain;
        for (; *at && *at != ','; at++) {
            at += *at == '\\' && at[1];
            rest = rest && *rest == *at ? rest + 1 : NULL;
        }
        if (rest && !*rest)
            return true;
        if (!*at)
            return false;
    }
}

/* A name may itself hold an @, so the name is matched first. */
static bool is_capture_range(const char *domain, const char *name, size_t name_bytes)
{
    if (!capture_range || !name_bytes || strlen(capture_range) < name_bytes ||
        memcmp(capture_range, name, name_bytes) != 0)
        return false;
    const char *rest = capture_range + name_bytes;
    return !*rest || (*rest == '@' && (strcmp(rest + 1, "*") == 0 || strcmp(rest + 1, domain) == 0));
}

static bool is_excluded(const char *domain)
{
    return (only_domains && !is_listed(only_domains, domain)) ||
           (excluded_domains && is_listed(excluded_domains, domain));
}

uint32_t lapse_selection_bits(const char *domain, const char *name, size_t name_bytes)
{
    bool is_name_excluded = lapse_patterns_match(excluded_names, domain, name, name_bytes);
    domain = *domain ? domain : "default";
    return (is_name_excluded || is_excluded(domain) ? LAPSE_LABEL_EXCLUDED : 0) |
           (is_capture_range(domain, name, name_bytes) ? LAPSE_LABEL_CAPTURES : 0);
}

/* A capture range with an @ is taken to name its domain, though the @ may be the name's own. */
bool lapse_selection_needs_domain(const char *domain)
{
    domain = *domain ? domain : "default";
    const char *at = capture_range ? strchr(capture_range, '@') : NULL;
    bool may_capture = capture_range && !at;
    for (; at && !may_capture; at = strchr(at + 1, '@'))
        may_capture = is_capture_range(domain, capture_range, (size_t)(at - capture_range));
    return may_capture || !is_excluded(domain);
}
