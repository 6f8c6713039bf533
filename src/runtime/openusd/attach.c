/* The entry point of the library that `lapse record --openusd` preloads. It finds OpenUSD's collector whenever that is
 * loaded, points every object's slots for the collector's functions at the hooks, and then sets the collector's flag.
 *
 * The names vary with the release, so they can't simply be defined here. Nor is dlopen() wrapped, since it searches by
 * the run path of its caller. Instead this defines __gmon_start__(), which glibc's start-up code calls in each object
 * after the loader has relocated it, and before its constructors. */
#include "runtime/openusd/events.h"
#include "runtime/openusd/hooks.h"
#include "runtime/openusd/host.h"
#include "runtime/openusd/keys.h"
#include "runtime/openusd/symbols.h"
#include "runtime/os/file.h"
#include "runtime/os/process.h"
#include "runtime/os/thread.h"
#include "runtime/run/run.h"

#include <lapse/base.h>

/* These change only while objects are visited, which one thread does at a time. */
static struct usd_build hooked_build; /* all zero until there is one */
static bool needs_enabling;
static bool misses_loads;

static atomic_bool has_been_called;

/* Tells `lapse record` that it need not say that no OpenUSD was found. */
static void report_finding(void)
{
    const char *path = lapse_os_setting(LAPSE_OPENUSD_FOUND_VARIABLE);
    struct lapse_os_file file;
    if (path && lapse_os_file_open(&file, path, LAPSE_OS_NEW) >= 0)
        lapse_os_file_close(&file);
}

static void refuse(const struct dl_phdr_info *object, const char *obstacle)
{
    lapse_os_warn("can't record the OpenUSD in %s: %s.", *object->dlpi_name ? object->dlpi_name : "the program",
                  obstacle);
}

static void adopt_build(const struct dl_phdr_info *object, const struct usd_build *build)
{
    lapse_os_warn_prepare();
    report_finding();
    if (build->obstacle) {
        refuse(object, build->obstacle);
    } else if (misses_loads) {
        refuse(object, "the program has a __gmon_start__ of its own, as those built with -pg do");
    } else if (hooked_build.is_enabled && hooked_build.is_enabled != build->is_enabled) {
        refuse(object, "Lapse follows one copy of OpenUSD in a process, and this is a second");
    } else if (hooked_build.is_enabled) {
        needs_enabling = true; /* it may have been unloaded, and loaded again in the same place */
    } else if (lapse_usd_events_start()) {
        hooked_build = *build;
        lapse_usd_host_start(&build->functions);
        needs_enabling = true;
    }
}

static bool redirect_slots(const struct dl_phdr_info *object, const struct lapse_elf *elf)
{
    for (struct lapse_elf_slot slot = { 0 }; lapse_elf_next_slot(elf, &slot);) {
        void *hook = lapse_usd_function_named(&hooked_build, slot.name, &lapse_usd_hooks);
        if (hook && *slot.address != hook && !lapse_os_object_store(object, slot.address, hook))
            return false;
    }
    return true;
}

static void hook_object(const struct dl_phdr_info *object, const struct lapse_elf *elf)
{
    atomic_int *is_enabled = hooked_build.is_enabled;
    if (!is_enabled)
        return;
    if (lapse_usd_uses_build(elf, &hooked_build) && !redirect_slots(object, elf))
        refuse(object, "its table of addresses can't be written");
    /* The first object is as good as the last for this, since no new code runs before all have been visited. */
    if (needs_enabling)
        *is_enabled = 1;
    needs_enabling = false;
}

static void visit(const struct dl_phdr_info *object, int pass)
{
    struct lapse_os_uninterrupted saved;
    lapse_os_uninterrupted_begin(&saved);
    lapse_usd_note_unloads(object->dlpi_subs);
    struct lapse_elf elf = lapse_elf_read(object);
    struct usd_build build;
    if (pass == 1)
        hook_object(object, &elf);
    else if (lapse_usd_find_build(&elf, &build))
        adopt_build(object, &build);
    lapse_os_uninterrupted_end(&saved);
}

LAPSE_API void __gmon_start__(void) // NOLINT(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
{
    has_been_called = true;
    lapse_os_visit_new_objects(visit);
}

/* This library's own start-up code has called __gmon_start__() by now, unless another definition takes precedence. */
__attribute__((constructor)) static void check_for_rival(void)
{
    misses_loads = !has_been_called;
    lapse_os_visit_new_objects(visit);
}
