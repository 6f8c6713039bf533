/* Forwards marks and ranges.
 *
 * The global domain goes through the core callbacks, which every tool has. Each thread keeps what it has opened, since
 * a tool's answers can't be relied on, and a stray pop must not close a range that other code pushed. */
#include "runtime/nvtx/forward/message.h"
#include "runtime/os/thread.h"
#include "runtime/os/thread_exit.h"
#include "runtime/support/stack.h"

enum opening { MARK, PUSH, START };

/* A push, or a range that is ended by name. */
struct open_in_tool {
    const struct lapse_domain *domain; /* NULL for the second kind */
    uint64_t key;                      /* that name's length and hash */
    struct lapse_tool_handle tool;
};

static LAPSE_THREAD_LOCAL struct lapse_stack open_ranges; /* of struct open_in_tool */

static uint64_t call(enum opening opening, nvtx_domain domain, const struct nvtx_event *attributes)
{
    const struct nvtx_core_calls *core = &lapse_tool.core;
    const struct nvtx_domain_calls *domains = &lapse_tool.domain;
    if (opening == START && !domain && core->start)
        return core->start(attributes);
    if (opening == START && domains->start)
        return domains->start(domain, attributes);
    if (opening == PUSH && !domain && core->push)
        core->push(attributes);
    else if (opening == PUSH && domains->push)
        domains->push(domain, attributes);
    else if (opening == MARK && !domain && core->mark)
        core->mark(attributes);
    else if (opening == MARK && domains->mark)
        domains->mark(domain, attributes);
    return 0;
}

/* A payload that is a string goes as a field. */
static bool pack(struct nvtx_blob *blob, const struct lapse_annotation *annotation, struct lapse_scratch *scratch)
{
    const struct lapse_event *event = &annotation->event;
    if (event->payload.type == LAPSE_TYPE_STRING)
        return lapse_fields_pack(blob, annotation->domain, &(struct lapse_field){ "payload", event->payload }, 1,
                                 scratch);
    return lapse_fields_pack(blob, annotation->domain, event->fields, event->field_count, scratch);
}

static struct lapse_tool_handle send(enum opening opening, const struct lapse_annotation *annotation)
{
    struct lapse_tool_handle domain = lapse_tool_domain(annotation->domain);
    if (!domain.generation)
        return domain;
    if (annotation->category)
        lapse_tool_category(annotation->category, domain);

    const struct lapse_event *event = &annotation->event;
    struct nvtx_event attributes = { .version = NVTX_ABI_VERSION,
                                     .size = sizeof attributes,
                                     .category = event->category,
                                     .color_tag = event->has_color ? NVTX_ABI_COLOR_ARGB : NVTX_ABI_COLOR_NONE,
                                     .color = event->color };
    LAPSE_SCRATCH(text);
    LAPSE_SCRATCH(data);
    struct nvtx_blob blob;
    attributes.message_tag = lapse_message_fill(&attributes.message, annotation, domain, &text);
    attributes.payload_tag = lapse_number_fill(&attributes.payload, &event->payload);
    if (!attributes.payload_tag && pack(&blob, annotation, &data)) {
        attributes.payload_tag = NVTX_ABI_PAYLOAD_BLOBS;
        attributes.blob_count = 1;
        attributes.payload.u64 = (uintptr_t)&blob;
    }
    return (struct lapse_tool_handle){ call(opening, lapse_tool_pointer(domain), &attributes), domain.generation };
}

static struct lapse_annotation global(const struct lapse_event *event)
{
    return (struct lapse_annotation){ .event = *event, .domain = &lapse_global_domain };
}

static void pop(nvtx_domain domain)
{
    if (!domain && lapse_tool.core.pop)
        lapse_tool.core.pop();
    else if (lapse_tool.domain.pop)
        lapse_tool.domain.pop(domain);
}

static void free_open_ranges(void)
{
    lapse_stack_free(&open_ranges);
}

/* Sends the beginning only if there is room to remember it. */
static void send_and_remember(enum opening opening, const struct lapse_annotation *annotation,
                              struct open_in_tool opened)
{
    static LAPSE_THREAD_LOCAL struct lapse_os_exit_hook exit_hook;
    lapse_os_at_thread_exit(&exit_hook, free_open_ranges);
    if (!lapse_stack_make_room(&open_ranges, sizeof opened))
        return;
    opened.tool = send(opening, annotation);
    /* The tool may have called Lapse, and used that room. */
    if (lapse_stack_make_room(&open_ranges, sizeof opened))
        ((struct open_in_tool *)open_ranges.items)[open_ranges.count++] = opened;
}

/* Removes the innermost that matches, and returns its handle. The generation is 0 if none does. */
static struct lapse_tool_handle take_open(const struct lapse_domain *domain, uint64_t key)
{
    for (size_t i = open_ranges.count; i-- > 0;) {
        struct open_in_tool opened = ((struct open_in_tool *)open_ranges.items)[i];
        if (opened.domain == domain && opened.key == key) {
            lapse_stack_remove(&open_ranges, i, sizeof opened);
            return opened.tool;
        }
    }
    return (struct lapse_tool_handle){ 0 };
}

void lapse_forward_mark(const struct lapse_annotation *annotation)
{
    LAPSE_TOOL_CALL();
    send(MARK, annotation);
}

void lapse_forward_push(const struct lapse_annotation *annotation)
{
    LAPSE_TOOL_CALL();
    send_and_remember(PUSH, annotation, (struct open_in_tool){ .domain = annotation->domain });
}

void lapse_forward_pop(struct lapse_domain *domain)
{
    LAPSE_TOOL_CALL();
    struct lapse_tool_handle tool_domain = lapse_tool_domain_of(domain, take_open(domain, 0));
    if (tool_domain.generation)
        pop(lapse_tool_pointer(tool_domain));
}

struct lapse_tool_handle lapse_forward_range_start(const struct lapse_annotation *annotation)
{
    LAPSE_TOOL_CALL();
    return send(START, annotation);
}

void lapse_forward_range_end(struct lapse_domain *domain, struct lapse_tool_handle range,
                             const struct lapse_field *fields, size_t field_count)
{
    LAPSE_TOOL_CALL();
    struct lapse_tool_handle tool_domain = lapse_tool_domain_of(domain, range);
    if (!tool_domain.generation)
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

void lapse_forward_global_mark(const struct lapse_event *event)
{
    struct lapse_annotation annotation = global(event);
    lapse_forward_mark(&annotation);
}

void lapse_forward_scope_begin(const struct lapse_event *event)
{
    LAPSE_TOOL_CALL();
    struct lapse_annotation annotation = global(event);
    send(PUSH, &annotation);
}

void lapse_forward_scope_end(void)
{
    LAPSE_TOOL_CALL();
    pop(NULL);
}

static uint64_t key_of(const struct lapse_event *event)
{
    const char *name = event->name ? event->name : lapse_record_label_name(event->label);
    size_t bytes = event->name ? event->name_bytes : strlen(name);
    return (uint64_t)bytes << 32 | lapse_text_hash(name, bytes);
}

/* They need not nest, so each is a process range. */
void lapse_forward_keyed_begin(const struct lapse_event *event)
{
    LAPSE_TOOL_CALL();
    struct lapse_annotation annotation = global(event);
    send_and_remember(START, &annotation, (struct open_in_tool){ .key = key_of(event) });
}

void lapse_forward_keyed_end(const struct lapse_event *event)
{
    lapse_forward_range_end(&lapse_global_domain, take_open(NULL, key_of(event)), NULL, 0);
}
