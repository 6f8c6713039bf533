/* Reads bytes as a trace, whole and through a window, with the summary, the tree and an export. */
#ifndef LAPSE_TESTS_FUZZ_READING_H
#define LAPSE_TESTS_FUZZ_READING_H

#include "tool/output/export/export.h"
#include "tool/output/views/views.h"
#include "tool/read/native/storage/files.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_as_a_trace(const uint8_t *bytes, size_t count)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    int descriptor = memfd_create("trace", 0);
    if (!write_whole(descriptor, bytes, count))
        abort();
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    g_autoptr(GError) error = NULL;
    struct selection selection = { .trace = trace_open(&(const char *){ path }, 1, &error), .filter = FILTER_NONE };
    if (selection.trace && export_chrome(&(struct export){ nowhere, &selection, 0 }, &error)) {
        static const char *const views[] = { "summary", "tree", "counters", "locks", "spans", "stacks", "slowest" };
        struct report_options options = { .view = views[count % G_N_ELEMENTS(views)], .style.format = TABLE_JSON };
        int64_t length_ns = model_length_ns(trace_model(selection.trace));
        selection.filter.from_ns = length_ns / 3;
        selection.filter.to_ns = length_ns / 2 + 1;
        report_write(nowhere, &selection, &options, &error);
    }
    if (selection.trace)
        trace_close(selection.trace);
    close(descriptor);
}

#endif
