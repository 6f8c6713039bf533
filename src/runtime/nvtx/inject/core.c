/* The core and domain callbacks: marks, ranges, and the names of categories and threads.
 * Each global call is the domain call with a NULL domain, and each wide call converts and makes the narrow one. */
#include "runtime/nvtx/inject/calls.h"
#include "runtime/nvtx/inject/note.h"

static void domain_mark(nvtx_domain domain, const struct nvtx_event *event)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event note;
    lapse_note_of_event(&note, lapse_inject_place(domain), event, &scratch);
    lapse_record_mark(&note);
}

static void mark(const struct nvtx_event *event)
{
    domain_mark(NULL, event);
}

static void mark_narrow(const char *message)
{
    struct lapse_event note = lapse_note_named(lapse_inject_place(NULL), message);
    lapse_record_mark(&note);
}

static void mark_wide(const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    mark_narrow(lapse_inject_narrow(&scratch, message));
}

static uint64_t domain_start(nvtx_domain domain, const struct nvtx_event *event)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event note;
    lapse_note_of_event(&note, lapse_inject_place(domain), event, &scratch);
    return lapse_record_range_start(&note);
}

static uint64_t start(const struct nvtx_event *event)
{
    return domain_start(NULL, event);
}

static uint64_t start_narrow(const char *message)
{
    struct lapse_event note = lapse_note_named(lapse_inject_place(NULL), message);
    return lapse_record_range_start(&note);
}

static uint64_t start_wide(const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    return start_narrow(lapse_inject_narrow(&scratch, message));
}

static void domain_end(nvtx_domain domain, uint64_t range)
{
    lapse_inject_place(domain); /* counts a bad handle; the id alone says which range this is */
    lapse_record_range_end(range);
}

__attribute__((noinline)) static int push_any(struct lapse_place place, const struct nvtx_event *event)
{
    LAPSE_SCRATCH(scratch);
    struct lapse_event note;
    lapse_note_of_event(&note, place, event, &scratch);
    return lapse_record_push_event(place.domain, &note);
}

/* A sound event with a narrow or registered message goes straight to the recorder. */
__attribute__((noinline)) static int push_noted(nvtx_domain domain, const struct nvtx_event *event)
{
    struct lapse_place place = lapse_inject_place(domain);
    if (!event || event->size < sizeof *event)
        return push_any(place, event);

    lapse_label label = place.unnamed;
    const char *name = NULL;
    uint32_t owner = place.domain;
    if (event->message_tag == NVTX_ABI_MESSAGE_REGISTERED)
        label = lapse_inject_string(event->message.registered, &owner);
    else if (event->message_tag == NVTX_ABI_MESSAGE_NARROW)
        name = event->message.narrow;
    else
        label = 0;
    if (!label || owner != place.domain)
        return push_any(place, event);

    if (!event->category && !event->color_tag && !event->payload_tag)
        return name ? lapse_record_push_named(owner, label, name, strlen(name)) : lapse_record_push(owner, label);
    struct lapse_event note = { .label = label, .name = name, .name_bytes = lapse_inject_length(name) };
    return lapse_note_add_plain(&note, event) ? lapse_record_push_event(owner, &note) : push_any(place, event);
}

/* The label of a sound event with a registered message, whose other attributes need no note; or else 0. */
static inline lapse_label label_if_styled(uint32_t domain, const struct nvtx_event *event, struct lapse_event *plain)
{
    if (!event || event->size < sizeof *event || event->message_tag != NVTX_ABI_MESSAGE_REGISTERED ||
        !lapse_note_add_plain(plain, event) || (plain->has_color && !plain->color))
        return 0;
    uint32_t owner = 0;
    lapse_label label = lapse_inject_string(event->message.registered, &owner);
    return owner == domain ? label : 0;
}

static int domain_push(nvtx_domain domain, const struct nvtx_event *event)
{
    struct lapse_place place = lapse_inject_place_if_usual(domain);
    struct lapse_event plain = { 0 };
    lapse_label label = place.unnamed ? label_if_styled(place.domain, event, &plain) : 0;
    if (!label)
        return push_noted(domain, event);
    return lapse_record_push_styled(place.domain, label, (struct lapse_style){ plain.category, plain.color },
                                    plain.payload);
}

static int push(const struct nvtx_event *event)
{
    return domain_push(NULL, event);
}

static int push_narrow(const char *message)
{
    lapse_label unnamed = lapse_inject_place(NULL).unnamed;
    return message ? lapse_record_push_named(0, unnamed, message, strlen(message)) : lapse_record_push(0, unnamed);
}

static int push_wide(const wchar_t *message)
{
    LAPSE_SCRATCH(scratch);
    return push_narrow(lapse_inject_narrow(&scratch, message));
}

static int domain_pop(nvtx_domain domain)
{
    return lapse_record_pop(domain ? lapse_inject_place(domain).domain : 0);
}

static int pop(void)
{
    return lapse_record_pop(0);
}

static void domain_category_narrow(nvtx_domain domain, uint32_t category, const char *name)
{
    lapse_record_category(lapse_inject_place(domain).domain, category, name ? name : "", lapse_inject_length(name));
}

static void domain_category_wide(nvtx_domain domain, uint32_t category, const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    domain_category_narrow(domain, category, lapse_inject_narrow(&scratch, name));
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
    lapse_record_thread_name(kernel_id, name ? name : "", lapse_inject_length(name));
}

static void thread_wide(uint32_t kernel_id, const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    thread_narrow(kernel_id, lapse_inject_narrow(&scratch, name));
}

static nvtx_string register_wide(nvtx_domain domain, const wchar_t *text)
{
    LAPSE_SCRATCH(scratch);
    return lapse_inject_register(domain, lapse_inject_narrow(&scratch, text));
}

static nvtx_domain create_wide(const wchar_t *name)
{
    LAPSE_SCRATCH(scratch);
    return lapse_inject_create_domain(lapse_inject_narrow(&scratch, name));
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
