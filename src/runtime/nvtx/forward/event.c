/* Forwards marks and ranges.
 *
 * The global domain goes through the core callbacks, which every tool has. Each thread keeps what it has opened, since
 * a tool's answers can't be relied on, and a stray pop must not close a range that other code pushed. */
#include "runtime/annotate/thread.h"
#include "runtime/nvtx/forward/fields.h"
#include "runtime/nvtx/forward/message.h"

enum opening { MARK, PUSH, START };

/* A push, or a range that is ended by name. */
struct opened {
    const struct lapse_domain *domain; /* NULL for the second kind */
    uint64_t key;                      /* that name's length and hash */
    struct lapse_tool_handle tool;
};

static uint64_t call(enum opening opening, nvtx_domain domain, const struct nvtx_event *event)
{
    const struct nvtx_core_calls *core = &lapse_tool.core;
    const struct nvtx_domain_calls *domains = &lapse_tool.domain;
    if (opening == START && !domain && core->start)
        return core->start(event);
    if (opening == START && domains->start)
        return domains->start(domain, event);
    if (opening == PUSH && !domain && core->push)
        core->push(event);
    else if (opening == PUSH && domains->push)
        domains->push(domain, event);
    else if (opening == MARK && !domain && core->mark)
        core->mark(event);
    else if (opening == MARK && domains->mark)
        domains->mark(domain, event);
    return 0;
}

/* A payload that is a string goes as a field. */
static bool pack(struct nvtx_blob *blob, const struct lapse_annotation *annotation, struct lapse_scratch *scratch)
{
    const struct lapse_event *note = &annotation->note;
    if (note->payload.type == LAPSE_TYPE_STRING)
        return lapse_fields_pack(blob, annotation->domain, &(struct lapse_field){ "payload", note->payload }, 1,
                                 scratch);
    return lapse_fields_pack(blob, annotation->domain, note->fields, note->field_count, scratch);
}

static struct lapse_tool_handle send(enum opening opening, const struct lapse_annotation *annotation)
{
    struct lapse_tool_handle domain = lapse_tool_domain(annotation->domain);
    if (!domain.epoch)
        return domain;
    if (annotation->category)
        lapse_tool_category(annotation->category, domain);

    const struct lapse_event *note = &annotation->note;
    struct nvtx_event event = { .version = NVTX_ABI_VERSION,
                                .size = sizeof event,
                                .category = note->category,
                                .color_tag = note->has_color ? NVTX_ABI_COLOR_ARGB : NVTX_ABI_COLOR_NONE,
                                .color = note->color };
    LAPSE_SCRATCH(text);
    LAPSE_SCRATCH(data);
    struct nvtx_blob blob;
    event.message_tag = lapse_message_fill(&event.message, annotation, domain, &text);
    event.payload_tag = lapse_number_fill(&event.payload, &note->payload);
    if (!event.payload_tag && pack(&blob, annotation, &data)) {
        event.payload_tag = NVTX_ABI_PAYLOAD_BLOBS;
        event.blob_count = 1;
        event.payload.u64 = (uintptr_t)&blob;
    }
    return (struct lapse_tool_handle){ call(opening, lapse_tool_pointer(domain), &event), domain.epoch };
}

static struct lapse_annotation global(const struct lapse_event *note)
{
    return (struct lapse_annotation){ .note = *note, .domain = &lapse_global_domain };
}

static void pop(nvtx_domain domain)
{
    if (!domain && lapse_tool.core.pop)
        lapse_tool.core.pop();
    else if (lapse_tool.domain.pop)
        lapse_tool.domain.pop(domain);
}

/* Sends the beginning only if there is room to remember it. */
static void send_and_remember(enum opening opening, const struct lapse_annotation *annotation, struct opened opened)
{
    struct lapse_annotator *thread = lapse_annotator();
    if (!thread || !lapse_stack_make_room(&thread->pushes, sizeof opened))
        return;
    opened.tool = send(opening, annotation);
    /* The tool may have called Lapse, and used that room. */
    if (lapse_stack_make_room(&thread->pushes, sizeof opened))
        ((struct opened *)thread->pushes.items)[thread->pushes.count++] = opened;
}

/* Removes the innermost that matches. The epoch is 0 if none does. */
static struct lapse_tool_handle recall(const struct lapse_domain *domain, uint64_t key)
{
    struct lapse_annotator *thread = lapse_this_annotator;
    for (size_t i = thread ? thread->pushes.count : 0; i-- > 0;) {
        struct opened opened = ((struct opened *)thread->pushes.items)[i];
        if (opened.domain == domain && opened.key == key) {
            lapse_stack_remove(&thread->pushes, i, sizeof opened);
            return opened.tool;
        }
    }
    return (struct lapse_tool_handle){ 0 };
}

void lapse_forward_instant(const struct lapse_annotation *annotation)
{
    LAPSE_VISIT_TOOL();
    send(MARK, annotation);
}

void lapse_forward_push(const struct lapse_annotation *annotation)
{
    LAPSE_VISIT_TOOL();
    send_and_remember(PUSH, annotation, (struct opened){ .domain = annotation->domain });
}

void lapse_forward_pop(struct lapse_domain *domain)
{
    LAPSE_VISIT_TOOL();
    struct lapse_tool_handle tool_domain = lapse_tool_domain_of(domain, recall(domain, 0));
    if (tool_domain.epoch)
        pop(lapse_tool_pointer(tool_domain));
}

struct lapse_tool_handle lapse_forward_range_start(const struct lapse_annotation *annotation)
{
    LAPSE_VISIT_TOOL();
    return send(START, annotation);
}

void lapse_forward_range_end(struct lapse_domain *domain, struct lapse_tool_handle range,
                             const struct lapse_field *fields, size_t field_count)
{
    LAPSE_VISIT_TOOL();
    struct lapse_tool_handle tool_domain = lapse_tool_domain_of(domain, range);
    if (!tool_domain.epoch)
        return;
    LAPSE_SCRATCH(data);
    struct nvtx_blob blob;
    if (lapse_tool.payload.end && lapse_fields_pack(&blob, domain, fields, field_count, &data))
        lapse_tool.payload.end(lapse_tool_pointer(tool_domain), range.value, &blob, 1);
    else if (!tool_domain.value && lapse_tool.core.end)
        lapse_tool.core.end(range.value);
    else if (lapse_tool.domain.end)
        lapse_tool.domain.end(lapse_tool_pointer(tool_domain), range.value);
}

void lapse_forward_mark(const struct lapse_event *note)
{
    struct lapse_annotation annotation = global(note);
    lapse_forward_instant(&annotation);
}

void lapse_forward_scope_begin(const struct lapse_event *note)
{
    LAPSE_VISIT_TOOL();
    struct lapse_annotation annotation = global(note);
    send(PUSH, &annotation);
}

void lapse_forward_scope_end(void)
{
    LAPSE_VISIT_TOOL();
    pop(NULL);
}

static uint64_t key_of(const struct lapse_event *note)
{
    const char *name = note->name ? note->name : lapse_record_label_name(note->label);
    size_t bytes = note->name ? note->name_bytes : strlen(name);
    return (uint64_t)bytes << 32 | lapse_cache_hash(name, bytes);
}

/* They need not nest, so each is a process range. */
void lapse_forward_keyed_begin(const struct lapse_event *note)
{
    LAPSE_VISIT_TOOL();
    struct lapse_annotation annotation = global(note);
    send_and_remember(START, &annotation, (struct opened){ .key = key_of(note) });
}

void lapse_forward_keyed_end(const struct lapse_event *note)
{
    lapse_forward_range_end(&lapse_global_domain, recall(NULL, key_of(note)), NULL, 0);
}
