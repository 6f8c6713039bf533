/* Keeps a list of the loaded binaries, and their tables of names.
 *
 * dlclose() is not wrapped. A binary's addresses mean something else only once another has been loaded there, and
 * glibc's start-up code calls __gmon_start__() in each, before its constructors. So this defines that. */
#include "runtime/functions/labels.h"

#include "runtime/os/elf.h"
#include "runtime/os/library.h"
#include "runtime/os/loader.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/os/socket.h"
#include "runtime/record/lane/entry.h"
#include "runtime/run/function_names.h"
#include "runtime/run/run.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define DOMAIN "functions"
#define OWN_PROGRAM "/proc/self/exe"

#define NEVER_RECORDED LAPSE_LABEL_EXCLUDED

enum { UNNAMED_BYTES = 300 };

/* One whose binary has gone stays in the list, with an empty range, for the next to use. */
struct loaded_binary {
    struct loaded_binary *next;
    _Atomic uintptr_t start;
    _Atomic uintptr_t end;
    uintptr_t bias;
    bool is_program;
    struct lapse_function_table *_Atomic table; /* NULL until it has been asked for */
    size_t table_bytes;
    struct lapse_functions_question question;
};

_Atomic uint64_t lapse_function_cache[LAPSE_CACHED_FUNCTIONS];

static struct lapse_function_table no_names;
static struct loaded_binary *_Atomic binaries;

/* A copy of the variable, since programs clear or overwrite their environment. */
static char key_and_socket[LAPSE_FUNCTIONS_KEY_BYTES + 100];

/* Until a binary has started up, the loader may not have set up thread-local storage. */
static atomic_bool is_ready;

/* The program may have its own instrumented versions of the libc functions that naming calls. */
static LAPSE_THREAD_LOCAL volatile bool is_naming;

/* The wait is recorded as a stall, unless the thread has recorded nothing yet. */
static void record_stall(uint64_t start_ticks)
{
    struct lapse_lane *lane = lapse_own_lane->writer.block ? lapse_lane_open_always(false) : NULL;
    if (!lane)
        return;
    uint64_t ticks = lapse_os_ticks() - start_ticks, dt = lane_advance(lane);
    WRITER_PUT(&lane->writer, writer_next(&lane->writer), LAPSE_RECORD_STALL, dt, lapse_wire_number(ticks));
    lapse_lane_leave(lane);
}

/* Threads that race here each ask, and so none waits for another. */
static struct lapse_function_table *table_of(struct loaded_binary *binary)
{
    static atomic_bool has_warned;
    struct lapse_function_table *table = binary->table;
    if (table)
        return table;
    const char *path = binary->question.path;
    uint64_t start_ticks = lapse_os_ticks();
    struct lapse_os_bytes question = { &binary->question, sizeof binary->question }, answer = { 0 };
    if (*key_and_socket)
        answer = lapse_os_socket_ask(key_and_socket + LAPSE_FUNCTIONS_KEY_BYTES, question,
                                     binary->is_program ? OWN_PROGRAM : path);
    if (!answer.start && *key_and_socket && !atomic_exchange(&has_warned, true))
        lapse_os_warn("the functions of %s are shown as addresses: it can't be read, or lapse record is out of reach.",
                      path);
    if (atomic_compare_exchange_strong(&binary->table, &table, answer.start ? (void *)answer.start : &no_names))
        binary->table_bytes = answer.count;
    else
        lapse_os_unmap((void *)answer.start, answer.count);
    record_stall(start_ticks);
    return binary->table;
}

static void forget(struct loaded_binary *binary)
{
    uintptr_t start = binary->start, end = atomic_exchange(&binary->end, 0);
    for (uintptr_t at = start; at < end && at - start < 16 * (uintptr_t)LAPSE_CACHED_FUNCTIONS; at += 16)
        if (*function_cache_word(at))
            *function_cache_word(at) = 0;
    if (binary->table_bytes)
        lapse_os_unmap(binary->table, binary->table_bytes);
    binary->table = NULL;
    binary->table_bytes = 0;
}

/* Forgets what was at those addresses, and returns an unused item of the list, or NULL. */
static struct loaded_binary *make_room(uintptr_t start, uintptr_t end)
{
    struct loaded_binary *unused = NULL;
    for (struct loaded_binary *each = binaries; each; each = each->next) {
        if (each->start < end && start < each->end)
            forget(each);
        unused = each->end ? unused : each;
    }
    if (!unused && (unused = lapse_os_keep(sizeof *unused))) {
        unused->next = binaries;
        binaries = unused;
    }
    return unused;
}

static bool calls_hooks(const struct dl_phdr_info *object)
{
    struct lapse_elf elf = lapse_elf_read(object);
    for (struct lapse_elf_slot slot = { 0 }; lapse_elf_next_slot(&elf, &slot);)
        if (strcmp(slot.name, "__cyg_profile_func_enter") == 0)
            return true;
    return false;
}

/* A binary that calls the hooks is named at once, before the program can delete it or enter a sandbox. Any other is
 * named if one of its functions turns up, as those that a caller has inlined do. */
static void add_binary(const struct dl_phdr_info *object)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t at = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            start = at < start ? at : start;
            end = at + segment->p_memsz > end ? at + segment->p_memsz : end;
        }
    }
    struct loaded_binary *binary = make_room(start, end);
    if (!binary)
        return;
    memcpy(binary->question.key, key_and_socket, LAPSE_FUNCTIONS_KEY_BYTES);
    binary->is_program = !*object->dlpi_name;
    if (binary->is_program ? lapse_os_path_of_link(binary->question.path, OWN_PROGRAM) < 0
                           : lapse_os_path_absolute(binary->question.path, object->dlpi_name) < 0)
        *binary->question.path = '\0';
    binary->bias = object->dlpi_addr;
    binary->start = start;
    binary->end = end;
    if (calls_hooks(object))
        table_of(binary);
}

static void visit(const struct dl_phdr_info *object, int pass)
{
    if (pass)
        return;
    struct lapse_os_uninterrupted saved;
    lapse_os_uninterrupted_begin(&saved);
    if (!binaries) {
        const char *setting = lapse_os_setting(LAPSE_FUNCTIONS_VARIABLE);
        if (setting && strlen(setting) > LAPSE_FUNCTIONS_KEY_BYTES)
            snprintf(key_and_socket, sizeof key_and_socket, "%s", setting);
        lapse_os_warn_prepare();
    }
    add_binary(object);
    lapse_os_uninterrupted_end(&saved);
}

__attribute__((constructor)) static void add_new_binaries(void)
{
    bool was_naming = is_naming;
    is_naming = true;
    lapse_os_visit_new_objects(visit);
    if (binaries)
        is_ready = true;
    is_naming = was_naming;
}

/* The library of --openusd, which is preloaded after this one, relies on the same call. */
LAPSE_API void __gmon_start__(void) // NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
{
    static void (*_Atomic next)(void);
    if (!is_ready && lapse_os_setting(LAPSE_OPENUSD_FOUND_VARIABLE))
        next = (void (*)(void))lapse_os_library_find(RTLD_NEXT, "__gmon_start__");
    add_new_binaries();
    if (next)
        next();
}

static struct loaded_binary *binary_at(uintptr_t address)
{
    struct loaded_binary *each = binaries;
    while (each && !(address < each->end && address >= each->start))
        each = each->next;
    return each;
}

static struct lapse_named_function *find_function(struct lapse_function_table *table, uint64_t address)
{
    size_t low = 0;
    for (size_t high = (size_t)table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->functions[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->count && table->functions[low].address == address ? &table->functions[low] : NULL;
}

static struct lapse_named_function *named_function_at(uintptr_t function)
{
    struct loaded_binary *binary = binary_at(function);
    struct lapse_function_table *table = binary ? binary->table : NULL;
    return table ? find_function(table, function - binary->bias) : NULL;
}

/* Returns NEVER_RECORDED for a function that is always left out, and 0 if no label can be made at present. */
static lapse_label make_label(uintptr_t function)
{
    /* A program built with -pg has a __gmon_start__ of its own, so its loads go unseen. */
    if (!binary_at(function))
        add_new_binaries();
    struct loaded_binary *binary = binary_at(function);
    const char *texts = binary ? (const char *)table_of(binary) : NULL;
    struct lapse_named_function *found = named_function_at(function);
    char unnamed[UNNAMED_BYTES];
    const char *name = found ? texts + found->name : unnamed;
    if (!found) {
        const char *path = binary ? binary->question.path : "", *slash = strrchr(path, '/');
        snprintf(unnamed, sizeof unnamed, "%.255s+0x%" PRIxPTR, slash ? slash + 1 : path,
                 function - (binary ? binary->bias : 0));
    }
    lapse_record_resolve();
    lapse_label label = *name ? lapse_record_label(lapse_record_domain(DOMAIN, strlen(DOMAIN)), name, strlen(name),
                                                   found ? texts + found->file : NULL, found ? found->line : 0, 0)
                              : NEVER_RECORDED;
    if (label_is_never_recorded(label))
        label = NEVER_RECORDED;
    if (found)
        __atomic_store_n(&found->label, label, __ATOMIC_RELEASE);
    return label;
}

lapse_label lapse_function_label(uintptr_t function)
{
    if (!is_ready || is_naming)
        return 0;
    const struct lapse_named_function *found = named_function_at(function);
    lapse_label label = found ? __atomic_load_n(&found->label, __ATOMIC_ACQUIRE) : 0;
    if (!label) {
        struct lapse_os_uninterrupted saved;
        lapse_os_uninterrupted_begin(&saved);
        is_naming = true;
        label = make_label(function);
        is_naming = false;
        lapse_os_uninterrupted_end(&saved);
    }
    uint64_t cached = label == NEVER_RECORDED ? LAPSE_FUNCTION_IGNORED : label < LAPSE_FUNCTION_IGNORED ? label : 0;
    if (cached)
        atomic_store_explicit(function_cache_word(function), (uint64_t)function * LAPSE_SHORT_LABELS | cached,
                              memory_order_release);
    return label == NEVER_RECORDED ? 0 : label;
}
