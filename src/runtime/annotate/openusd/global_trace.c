/* The report is lapse-report's work, so that library is loaded here, and only for those who ask. */
#include "runtime/annotate/openusd/global_trace.h"

#include "format/compiler.h"
#include "runtime/os/library.h"
#include "runtime/os/log.h"
#include "runtime/os/process.h"

#include <lapse/recording.h>

#define STARTER "lapse_usd_trace_globally"

/* OpenUSD takes these words for true, in either case. */
static bool is_true(const char *value)
{
    static const char *const words[] = { "1", "on", "yes", "true" };
    for (size_t i = 0; value && i < LAPSE_COUNT(words); i++) {
        const char *word = words[i], *next = value;
        while (*word && (*next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next) == *word)
            word++, next++;
        if (!*word && !*next)
            return true;
    }
    return false;
}

void lapse_global_trace_resolve(void)
{
    static const char advice[] =
        "lapse: PXR_ENABLE_GLOBAL_TRACE needs the shared liblapse, with liblapse-report beside it.\n"
        "       Run the program under `lapse record` instead, and then `lapse report --format usd`.\n";
    if (!is_true(lapse_os_setting("PXR_ENABLE_GLOBAL_TRACE")))
        return;
    const char *error;
    void *library = lapse_os_library_open("$ORIGIN/liblapse-report.so.1", STARTER, &error);
    /* The library reads the shared liblapse's recording, which a static copy doesn't write to. */
    if (library && lapse_os_library_find(library, "lapse_recording_enable") == (void *)lapse_recording_enable)
        ((void (*)(void))lapse_os_library_find(library, STARTER))();
    else
        lapse_os_log(advice, sizeof advice - 1);
}
