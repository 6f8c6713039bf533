/* Names a call site after its literal, its function or both. */
#include "runtime/annotate/site_name.h"

#include "runtime/os/memory.h"

void lapse_draft_open(struct lapse_draft *draft, size_t capacity)
{
    /* One byte over the limit is enough for the recorder to see that it has to cut, and to count that. */
    if (capacity > LAPSE_MAX_TEXT_BYTES + 1)
        capacity = LAPSE_MAX_TEXT_BYTES + 1;
    char *pages = __STDC_HOSTED__ && capacity > sizeof draft->small ? lapse_os_map(capacity) : NULL;
    draft->text = pages ? pages : draft->small;
    draft->capacity = pages ? capacity : sizeof draft->small;
    draft->bytes = 0;
}

void lapse_draft_close(struct lapse_draft *draft)
{
    if (draft->text != draft->small)
        lapse_os_unmap(draft->text, draft->capacity);
}

lapse_label lapse_site_make_label(const struct lapse_site *site)
{
    struct lapse_text name = lapse_text_of(site->name);
    if (!site->function)
        return lapse_record_label(0, name.data, name.bytes, site->file, site->line, 0);

    struct lapse_text function = lapse_text_of(site->function);
    struct lapse_draft draft;
    lapse_draft_open(&draft, function.bytes + lapse_text_of(site->signature).bytes + name.bytes + sizeof " ()");
    if (site->signature)
        lapse_draft_append_function(&draft, site->function, site->signature);
    else
        draft_append(&draft, function);
    if (site->name) {
        draft_append(&draft, lapse_text_of(" ("));
        draft_append(&draft, name);
        draft_append(&draft, lapse_text_of(")"));
    }
    lapse_label label = lapse_record_label(0, draft.text, draft.bytes, site->file, site->line, 0);
    lapse_draft_close(&draft);
    return label;
}
