#include "runtime/openusd/symbols.h"

#include <string.h>

#define COLLECTOR "14TraceCollector"
#define THREAD COLLECTOR "14_PerThreadData"
#define DYNAMIC_KEY "ERKNS_15TraceDynamicKeyE"
#define ENABLED_FLAG COLLECTOR "10_isEnabledE"
#define GET_THREAD COLLECTOR "14_GetThreadDataEv"

enum {
    OPTIONAL = 1,       /* a build without Python lacks it */
    CALLED_OUTSIDE = 2, /* the collector's own library need not call it */
};

/* The collector's library must call the others through slots too. If it has none for one, it has inlined that or bound
 * it directly, and the original would run where a hook has to. */
static const struct hooked_symbol {
    const char *name; /* after the prefix */
    size_t offset;    /* in struct usd_functions */
    unsigned flags;
} hooked[] = {
#define AT(member) offsetof(struct usd_functions, member)
    { COLLECTOR "5ScopeERKNS_8TraceKeyEmm", AT(scope), CALLED_OUTSIDE },
    { COLLECTOR "10SetEnabledEb", AT(set_enabled), 0 },
    { COLLECTOR "21_MeasureScopeOverheadEv", AT(measure_overhead), 0 },
    { GET_THREAD, AT(get_thread), 0 },
    { "19TraceEventContainer8AllocateEv", AT(allocate_node), 0 },
    { "15TraceDataBuffer9Allocator13AllocateBlockEmm", AT(allocate_block), CALLED_OUTSIDE },
    { THREAD "10BeginEvent" DYNAMIC_KEY "j", AT(begin), 0 },
    { THREAD "8EndEvent" DYNAMIC_KEY "j", AT(end), 0 },
    { THREAD "11MarkerEvent" DYNAMIC_KEY "j", AT(marker), 0 },
    { THREAD "16BeginEventAtTime" DYNAMIC_KEY "dj", AT(begin_at), 0 },
    { THREAD "14EndEventAtTime" DYNAMIC_KEY "dj", AT(end_at), 0 },
    { THREAD "17MarkerEventAtTime" DYNAMIC_KEY "dj", AT(marker_at), 0 },
    { THREAD "12CounterDelta" DYNAMIC_KEY "dj", AT(delta), CALLED_OUTSIDE },
    { THREAD "12CounterValue" DYNAMIC_KEY "dj", AT(value), CALLED_OUTSIDE },
    { COLLECTOR "23SetPythonTracingEnabledEb", AT(set_python_tracing), OPTIONAL | CALLED_OUTSIDE },
    { THREAD "11PushPyScope" DYNAMIC_KEY "b", AT(push_python), OPTIONAL },
    { THREAD "10PopPyScopeEb", AT(pop_python), OPTIONAL },
#undef AT
};

enum { HOOKED_COUNT = sizeof hooked / sizeof *hooked };

/* How the names of _PerThreadData's other members start. Each either is never given the stand-in of hooks.c, or only
 * appends to its list. One that is in neither table might need more of the stand-in than it has. */
static const char *const harmless_members[] = {
    "C1E",
    "C2E",
    "D1E",
    "D2E",
    "5ClearE",
    "17GetCollectionDataE",
    "10BeginScopeE",
    "11_BeginScopeE",
    "8EndScopeE",
    "9_EndScopeE",
    "9StoreDataI",
    "14StoreLargeDataI",
    "12EmplaceEventI",
    "9AtomicRef",
    "7PyScope",
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* What follows the first name in a nested one, or "" for any other symbol. */
static const char *after_namespace(const char *name)
{
    if (!starts_with(name, "_ZN"))
        return "";
    size_t bytes = 0;
    for (name += strlen("_ZN"); *name >= '0' && *name <= '9'; name++)
        bytes = bytes * 10 + (size_t)(*name - '0');
    return strnlen(name, bytes) == bytes ? name + bytes : "";
}

static const char *after_prefix(const struct usd_build *build, const char *name)
{
    return strncmp(name, build->prefix, build->prefix_bytes) == 0 ? name + build->prefix_bytes : "";
}

static const struct hooked_symbol *find_hooked(const char *rest)
{
    /* Nearly all of OpenUSD's many symbols fail this. */
    bool is_of_trace = rest[0] == '1' && rest[1] && rest[2] == 'T' && rest[3] == 'r';
    for (size_t i = 0; is_of_trace && i < HOOKED_COUNT; i++)
        if (strcmp(rest, hooked[i].name) == 0)
            return &hooked[i];
    return NULL;
}

static void *function_of(const struct usd_functions *functions, const struct hooked_symbol *symbol)
{
    void *function;
    memcpy(&function, (const char *)functions + symbol->offset, sizeof function);
    return function;
}

void *lapse_usd_function_named(const struct usd_build *build, const char *name, const struct usd_functions *functions)
{
    const struct hooked_symbol *symbol = find_hooked(after_prefix(build, name));
    return symbol ? function_of(functions, symbol) : NULL;
}

static bool find_prefix(const struct lapse_elf *elf, struct usd_build *build)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *name = lapse_elf_name(elf, i), *rest = lapse_elf_definition(elf, i) ? after_namespace(name) : "";
        if (strcmp(rest, GET_THREAD) == 0 && (size_t)(rest - name) < sizeof build->prefix) {
            *build = (struct usd_build){ .prefix_bytes = (size_t)(rest - name) };
            memcpy(build->prefix, name, build->prefix_bytes);
            return true;
        }
    }
    return false;
}

static bool is_unknown_member(const char *rest)
{
    if (!starts_with(rest, THREAD))
        return false;
    for (size_t i = 0; i < sizeof harmless_members / sizeof *harmless_members; i++)
        if (starts_with(rest + strlen(THREAD), harmless_members[i]))
            return false;
    return true;
}

/* Returns whether they are the ones that are expected. */
static bool find_functions(const struct lapse_elf *elf, struct usd_build *build)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        const char *rest = after_prefix(build, lapse_elf_name(elf, i));
        const struct hooked_symbol *symbol = find_hooked(rest);
        void *function = lapse_elf_definition(elf, i);
        if (symbol)
            memcpy((char *)&build->functions + symbol->offset, &function, sizeof function);
        else if (is_unknown_member(rest))
            return false;
    }
    for (size_t i = 0; i < HOOKED_COUNT; i++)
        if (!function_of(&build->functions, &hooked[i]) && !(hooked[i].flags & OPTIONAL))
            return false;
    return true;
}

static bool calls_through_slots(const struct lapse_elf *elf, const struct usd_build *build)
{
    bool has_slot[HOOKED_COUNT] = { false };
    for (struct lapse_elf_slot slot = { 0 }; lapse_elf_next_slot(elf, &slot);) {
        const struct hooked_symbol *symbol = find_hooked(after_prefix(build, slot.name));
        if (symbol)
            has_slot[symbol - hooked] = true;
    }
    for (size_t i = 0; i < HOOKED_COUNT; i++)
        if (!has_slot[i] && function_of(&build->functions, &hooked[i]) && !(hooked[i].flags & CALLED_OUTSIDE))
            return false;
    return true;
}

/* An executable that reads the flag has its own copy, to which all are bound. So the slot counts, not the symbol. */
static atomic_int *bound_flag(const struct lapse_elf *elf, const struct usd_build *build)
{
    for (struct lapse_elf_slot slot = { 0 }; lapse_elf_next_slot(elf, &slot);)
        if (strcmp(after_prefix(build, slot.name), ENABLED_FLAG) == 0)
            return *slot.address;
    return NULL;
}

bool lapse_usd_find_build(const struct lapse_elf *elf, struct usd_build *build)
{
    if (!find_prefix(elf, build))
        return false;
    build->is_enabled = bound_flag(elf, build);
    if (!find_functions(elf, build))
        build->obstacle = "its collector differs from that of the releases that Lapse knows";
    else if (!build->is_enabled || !calls_through_slots(elf, build))
        build->obstacle = "it was built to call its collector directly, not through the dynamic loader";
    return true;
}

bool lapse_usd_uses_build(const struct lapse_elf *elf, const struct usd_build *build)
{
    for (size_t i = 0; i < elf->symbol_count; i++) {
        if (find_hooked(after_prefix(build, lapse_elf_name(elf, i)))) {
            const atomic_int *flag = bound_flag(elf, build);
            return !flag || flag == build->is_enabled;
        }
    }
    return false;
}
