/* Decides, once for each call site and listener, whether that listener wants the site. */
#include "runtime/annotate/span/site.h"

#include "runtime/annotate/span/filter.h"
#include "runtime/annotate/span/layer.h"
#include "runtime/os/memory.h"
#include "runtime/record/names/labels.h"

#include <string.h>

enum { OWN_LISTENERS = LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD };

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static uint32_t level_of(const struct lapse_span_site *site)
{
    return site->level >= LAPSE_LEVEL_TRACE && site->level <= LAPSE_LEVEL_ERROR ? site->level : LAPSE_LEVEL_INFO;
}

/* The domain is never destroyed, so the tool is told of it once. */
static bool register_site(struct lapse_span_site *site)
{
    if (__atomic_load_n(&site->known, __ATOMIC_ACQUIRE))
        return true;
    struct lapse_domain *domain = lapse_domain_or_global(lapse_domain_create(site->target));
    const char *name = or_empty(site->name), *file = or_empty(site->file);
    lapse_label label = lapse_record_label(domain->id, name, strlen(name), file, site->line, level_of(site));
    size_t file_bytes = strlen(file);
    struct lapse_span_metadata *metadata = label ? lapse_os_keep(sizeof *metadata + file_bytes + 1) : NULL;
    if (!metadata)
        return false;
    *metadata = (struct lapse_span_metadata){ .label = label,
                                              .line = site->line,
                                              .level = level_of(site),
                                              .domain = domain,
                                              .file = memcpy(metadata + 1, file, file_bytes) };
    void *none = NULL;
    if (__atomic_compare_exchange_n(&site->known, &none, metadata, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE) &&
        metadata->level != site->level)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    return true;
}

bool lapse_span_site_decide(struct lapse_span_site *site)
{
    uint32_t gate = lapse_gate_resolve();
    if (!gate)
        return false;
    const char *target = or_empty(site->target);
    uint32_t accepted = 0;
    if (lapse_span_filter_accepts(target, level_of(site)))
        accepted = OWN_LISTENERS | lapse_layers_accepting(gate, target, level_of(site));
    if (accepted && !register_site(site))
        return false;
    const struct lapse_span_metadata *metadata = accepted ? __atomic_load_n(&site->known, __ATOMIC_ACQUIRE) : NULL;
    if (metadata && label_is_never_recorded(metadata->label))
        accepted &= ~(uint32_t)LAPSE_GATE_RECORD;
    __atomic_fetch_or(&site->muted, (gate | OWN_LISTENERS) & ~accepted, __ATOMIC_RELAXED);
    __atomic_fetch_or(&site->accepted, accepted, __ATOMIC_RELEASE);
    return gate & accepted;
}
