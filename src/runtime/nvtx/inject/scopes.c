/* Keeps registered scopes for the life of the process, each with its whole path. */
#include "runtime/nvtx/inject/scopes.h"

#include "runtime/nvtx/inject/catalog.h"
#include "runtime/os/thread.h"
#include "runtime/support/trie.h"

#include <string.h>

enum { MAX_PATH_BYTES = 4096 };

struct registered_scope {
    struct lapse_trie_node node; /* keyed by id and domain */
    uint64_t parent;
    lapse_label path;
};

static struct lapse_trie scopes;

static const struct registered_scope *find(struct lapse_event_domain target, uint64_t id)
{
    return lapse_trie_find(&scopes, id, &target.id, sizeof target.id);
}

static lapse_label label_of(struct lapse_event_domain target, const struct lapse_builder *path)
{
    if (path->is_cut)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return path->bytes ? lapse_record_label(target.id, path->text, path->bytes, NULL, 0, 0) : 0;
}

lapse_label lapse_inject_scope_path(struct lapse_event_domain target, uint64_t id)
{
    const struct registered_scope *scope = id >= NVTX_ABI_FIRST_CHOSEN_ID ? find(target, id) : NULL;
    if (!scope && id >= NVTX_ABI_FIRST_CHOSEN_ID)
        lapse_record_mistake(LAPSE_MISTAKE_BAD_HANDLE);
    else if (id >= NVTX_ABI_SCOPE_SOCKET && id <= NVTX_ABI_SCOPE_INNERMOST_HARDWARE)
        lapse_record_mistake(LAPSE_MISTAKE_UNSUPPORTED);
    return scope ? scope->path : 0;
}

uint64_t lapse_inject_scope_parent(struct lapse_event_domain target, uint64_t id)
{
    const struct registered_scope *scope = find(target, id);
    return scope ? scope->parent : 0;
}

static void add_node(struct lapse_builder *path, const char *name, uint64_t number)
{
    if (!number)
        return;
    char digits[LAPSE_MAX_DIGITS];
    lapse_builder_puts(path, path->bytes ? "/" : "");
    lapse_builder_puts(path, name);
    lapse_builder_puts(path, "[");
    const char *first = lapse_digits(digits, number);
    lapse_builder_append(path, first, (size_t)(digits + sizeof digits - first));
    lapse_builder_puts(path, "]");
}

lapse_label lapse_inject_thread_path(struct lapse_event_domain target, uint64_t process, uint64_t thread)
{
    char room[sizeof "process[]/thread[]" + 2 * LAPSE_MAX_DIGITS];
    struct lapse_builder path = { .text = room, .capacity = sizeof room };
    add_node(&path, "process", process);
    add_node(&path, "thread", thread);
    return label_of(target, &path);
}

uint64_t lapse_inject_register_scope(nvtx_domain domain, const struct nvtx_scope *scope)
{
    struct lapse_event_domain target = lapse_inject_domain(domain);
    if (!scope || scope->size < sizeof *scope) {
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
        return 0;
    }
    LAPSE_SCRATCH(scratch);
    struct lapse_builder path = lapse_scratch_builder(&scratch, MAX_PATH_BYTES);
    if (lapse_inject_scope_is_thread(scope->parent))
        add_node(&path, "thread", lapse_os_thread_id());
    else
        lapse_builder_puts(&path, lapse_record_label_name(lapse_inject_scope_path(target, scope->parent)));
    const char *own = scope->path ? scope->path + strspn(scope->path, "/") : "";
    lapse_builder_puts(&path, path.bytes && *own ? "/" : "");
    lapse_builder_puts(&path, own);

    /* A parent must be older than its child, so that no chain of them is a loop. */
    struct registered_scope entry = { .parent = find(target, scope->parent) ? scope->parent : 0,
                                      .path = label_of(target, &path) };
    uint64_t id = lapse_inject_id(scope->id);
    return lapse_trie_add(&scopes, id, &target.id, sizeof target.id, &entry, sizeof entry) ? id : 0;
}
