/* Reads bytes as a trace, whole with an export, and through a window with one of the views. */
#ifndef LAPSE_TESTS_FUZZ_READING_H
#define LAPSE_TESTS_FUZZ_READING_H

#include "tool/analyze/filters/prepare.h"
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
    if (selection.trace && export_chrome(&(struct export){ .out = nowhere, .selection = &selection }, &error)) {
        g_auto(GStrv) views = g_strsplit(REPORT_VIEWS, "|", -1);
        struct report_options options = { .view = views[count / 2 % g_strv_length(views)], .style.format = TABLE_JSON };
        int64_t length_ns = model_length_ns(trace_model(selection.trace));
        selection.filter.from_ns = length_ns / 3;
        selection.filter.to_ns = length_ns / 2 + 1;
        bool (*const exports[])(struct export *, GError **) = { export_pprof, export_lapse, export_perfetto,
                                                                export_folded };
        if (report_write(nowhere, &selection, &options, &error) && selection_has_samples(&selection))
            exports[count % G_N_ELEMENTS(exports)](&(struct export){ .out = nowhere, .selection = &selection }, &error);
    }
    selection_release(&selection);
    if (selection.trace)
        trace_close(selection.trace);
    close(descriptor);
}

#endif
