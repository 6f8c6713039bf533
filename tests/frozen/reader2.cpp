// What the second release added to the options, the report library and OpenUSD's reporter. It records itself, and
// prints what it reads back, and then the hottest function of a sampled trace: `reader2 TRACE`.
#include <lapse/lapse.h>
#include <lapse/pxr.h>
#include <lapse/report_arrow.h>

#include <cstdio>
#include <cstdlib>

static void check(int error)
{
    if (error < 0) {
        std::printf("%s\n", lapse_report_error());
        std::exit(1);
    }
}

static void work()
{
    for (int i = 0; i < 3; i++) {
        LAPSE_SCOPE_WITH("request 17", LAPSE_FIELD("rows", i))
        TRACE_SCOPE("noise");
        lapse_flow_end(lapse_flow_start(nullptr, "job"));
    }
}

static int print_event(void *, const lapse_report_event *event)
{
    std::printf("%s flow=%d cpu=%d\n", event->name, event->flow_id != 0, event->usage.cpu_ns >= 0);
    return 0;
}

static void print_chosen_calls(lapse_report *report)
{
    const char *const renames[] = { " [0-9]+=>", nullptr }, *const where[] = { "rows>1", nullptr };
    lapse_report_options options = {};
    options.size = sizeof options;
    options.renames = renames;
    options.where = where;
    check(lapse_report_parse_time("1h", &options.last_ns));
    check(lapse_report_visit_events(report, &options, print_event, nullptr));
}

static void print_table(lapse_report *report, const char *name)
{
    lapse_report_table table = {};
    table.size = sizeof table;
    table.name = name;
    ArrowArrayStream stream;
    ArrowArray batch;
    check(lapse_report_stream(report, nullptr, &table, &stream));
    check(-stream.get_next(&stream, &batch));
    std::printf("%d %s\n", static_cast<int>(batch.length), name);
    batch.release(&batch);
    stream.release(&stream);
}

static void print_reporters_tree()
{
    auto reporter = pxr::TraceReporter::GetGlobalReporter();
    reporter->UpdateTraceTrees();
    for (const auto &thread : reporter->GetAggregateTreeRoot()->GetChildren())
        for (const auto &node : thread->GetChildren())
            std::printf("%d of %s\n", static_cast<int>(node->GetCount()), node->GetKey().GetText());
}

static int print_function(void *, const lapse_report_function *function)
{
    std::printf("%s %d\n", function->name, static_cast<int>(function->self_samples));
    return 1;
}

int main(int, char **argv)
{
    const char *const excluded[] = { "noi*", nullptr };
    lapse_options options = {};
    options.size = sizeof options;
    options.no_usage = 1;
    options.exclude_names = excluded;
    check(lapse_recording_start(nullptr, &options));
    work();

    lapse_report *report;
    check(lapse_report_open_recording(&report));
    print_chosen_calls(report);
    print_table(report, "scopes");
    print_table(report, "flows");
    lapse_report_close(report);
    print_reporters_tree();

    check(lapse_report_open(&report, argv + 1, 1));
    check(lapse_report_visit_functions(report, nullptr, print_function, nullptr));
    lapse_report_close(report);
}
