/* The core and domain callbacks: marks, ranges, and the names of categories and threads.
 * Each global call is the domain call with a NULL domain, and each wide call converts and makes the narrow one. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/event.h"
#include "runtime/record/shortcuts.h"

static void domain_mark(nvtx_domain domain, const struct nvtx_event *attributes)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event;
    lapse_inject_read_attributes(&event, lapse_inject_domain(domain), attributes, &scratch);
    lapse_record_mark(&event);
}

static void mark(const struct nvtx_event *attributes)
{
    domain_mark(NULL, attributes);
}

static void mark_narrow(const char *message)
{
    struct lapse_event event = lapse_event_named(lapse_inject_domain(NULL), message);
    lapse_record_mark(&event);
}

static void mark_wide(const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    mark_narrow(lapse_scratch_narrow(&scratch, message));
}

static uint64_t domain_start(nvtx_domain domain, const struct nvtx_event *attributes)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event event;
    lapse_inject_read_attributes(&event, lapse_inject_domain(domain), attributes, &scratch);
    return lapse_record_range_start(&event);
}

static uint64_t start(const struct nvtx_event *attributes)
{
    return domain_start(NULL, attributes);
}

static uint64_t start_narrow(const char *message)
{
    struct lapse_event event = lapse_event_named(lapse_inject_domain(NULL), message);
    return lapse_record_range_start(&event);
}

static uint64_t start_wide(const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    return start_narrow(lapse_scratch_narrow(&scratch, message));
}

static void domain_end(nvtx_domain domain, uint64_t range)
{
    lapse_inject_domain(domain); /* counts a bad handle; the id alone says which range this is */
    lapse_record_range_end(range);
}

LAPSE_NOINLINE static int push_slow(nvtx_domain domain, const struct nvtx_event *attributes)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event_domain target = lapse_inject_domain(domain);
    struct lapse_event event;
    lapse_inject_read_attributes(&event, target, attributes, &scratch);
    return lapse_record_push_event(target.id, &event);
}

/* For whole attributes with a narrow message. */
LAPSE_NOINLINE static int push_named(nvtx_domain domain, const struct nvtx_event *attributes)
{
    struct lapse_event event = { .name = attributes->message.narrow };
    if (!event.name || !lapse_event_add_plain(&event, attributes))
        return push_slow(domain, attributes);
    struct lapse_event_domain target = lapse_inject_domain(domain);
    event.label = target.unnamed;
    if (!event.category && !event.has_color && !event.payload.type)
        return record_push_string(target.id, event.label, event.name);
    event.name_bytes = strlen(event.name);
    return lapse_record_push_event(target.id, &event);
}

/* A registered message, in its own live domain, goes to the recorder in registers. A style has no colour 0. */
static int domain_push(nvtx_domain domain, const struct nvtx_event *attributes)
{
    int32_t tag =
        attributes && attributes->size >= sizeof *attributes ? attributes->message_tag : NVTX_ABI_MESSAGE_NONE;
    if (tag != NVTX_ABI_MESSAGE_REGISTERED)
        return tag == NVTX_ABI_MESSAGE_NARROW ? push_named(domain, attributes) : push_slow(domain, attributes);
    const struct lapse_string_slot *string = lapse_inject_string(attributes->message.registered);
    struct lapse_event plain;
    if (!string || string->domain != domain || !*string->users || !lapse_event_add_plain(&plain, attributes) ||
        (plain.has_color && !plain.color))
        return push_slow(domain, attributes);
    return lapse_record_push_styled(string->domain_id, string->label,
                                    (struct lapse_style){ plain.category, plain.color }, plain.payload);
}

static int push(const struct nvtx_event *attributes)
{
    return domain_push(NULL, attributes);
}

LAPSE_NOINLINE static int push_narrow_slow(const char *message)
{
    return lapse_record_push_new_string(0, lapse_inject_domain(NULL).unnamed, message ? message : "");
}

LAPSE_HOT static int push_narrow(const char *message)
{
    lapse_label unnamed = lapse_inject_global_unnamed;
    return LAPSE_LIKELY(unnamed && message) ? record_push_string(0, unnamed, message) : push_narrow_slow(message);
}

static int push_wide(const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    return push_narrow(lapse_scratch_narrow(&scratch, message));
}

static int domain_pop(nvtx_domain domain)
{
    return lapse_record_pop(domain ? lapse_inject_domain(domain).id : 0);
}

LAPSE_HOT static int pop(void)
{
    return record_pop(0);
}

static void domain_category_narrow(nvtx_domain domain, uint32_t category, const char *name)
{
    lapse_record_category(lapse_inject_domain(domain).id, category, name ? name : "", lapse_text_bytes(name));
}

static void domain_category_wide(nvtx_domain domain, uint32_t category, const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    domain_category_narrow(domain, category, lapse_scratch_narrow(&scratch, name));
}

static void category_narrow(uint32_t category, const char *name)
{
    domain_category_narrow(NULL, category, name);
}

static void category_wide(uint32_t category, const wchar_t *name)
{
    domain_category_wide(NULL, category, name);
}

static void thread_narrow(uint32_t kernel_id, const char *name)
{
    lapse_record_thread_name(kernel_id, name ? name : "", lapse_text_bytes(name));
}

static void thread_wide(uint32_t kernel_id, const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    thread_narrow(kernel_id, lapse_scratch_narrow(&scratch, name));
}

static nvtx_string register_wide(nvtx_domain domain, const wchar_t *text)
{
    LAPSE_SCRATCH(scratch);
    return lapse_inject_register(domain, lapse_scratch_narrow(&scratch, text));
}

static nvtx_domain create_wide(const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    return lapse_inject_create_domain(lapse_scratch_narrow(&scratch, name));
}

/* Programs call this to make NVTX attach the tool, which has happened by now. */
static void initialize(const void *reserved)
{
    (void)reserved;
}

const struct nvtx_core_calls lapse_inject_core_calls = {
    .mark = mark,
    .mark_narrow = mark_narrow,
    .mark_wide = mark_wide,
    .start = start,
    .start_narrow = start_narrow,
    .start_wide = start_wide,
    .end = lapse_record_range_end,
    .push = push,
    .push_narrow = push_narrow,
    .push_wide = push_wide,
    .pop = pop,
    .category_narrow = category_narrow,
    .category_wide = category_wide,
    .thread_narrow = thread_narrow,
    .thread_wide = thread_wide,
};

const struct nvtx_domain_calls lapse_inject_domain_calls = {
    .mark = domain_mark,
    .start = domain_start,
    .end = domain_end,
    .push = domain_push,
    .pop = domain_pop,
    .resource_create = lapse_inject_create_resource,
    .resource_destroy = lapse_inject_destroy_resource,
    .category_narrow = domain_category_narrow,
    .category_wide = domain_category_wide,
    .register_narrow = lapse_inject_register,
    .register_wide = register_wide,
    .create_narrow = lapse_inject_create_domain,
    .create_wide = create_wide,
    .destroy = lapse_inject_destroy_domain,
    .initialize = initialize,
};
