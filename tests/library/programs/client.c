/* A client of <lapse/report.h>. */
#include "scenario.h"

#include <lapse/report.h>
#include <lapse/trace.h>

#include <errno.h>
#include <inttypes.h>

static struct lapse_report *open_argument(void)
{
    struct lapse_report *report;
    CHECK(lapse_report_open(&report, (const char *const *)arguments, 1) == 0);
    return report;
}

SCENARIO(write_view)
{
    struct lapse_report *report = open_argument();
    CHECK(lapse_report_write(
              report, &(struct lapse_report_options)LAPSE_REPORT_OPTIONS(.view = arguments[1], .format = arguments[2]),
              stdout) == 0);
    CHECK(lapse_report_problems(report, "open_scopes") == 1);
    lapse_report_close(report);
}

static int print_event(void *left, const struct lapse_report_event *event)
{
    printf("%s %" PRId64 " %" PRId64 " %zu\n", event->name, event->start_ns, event->end_ns, event->field_count);
    return --*(int *)left ? 0 : 7;
}

static int print_node(void *unused, const struct lapse_report_node *node)
{
    (void)unused;
    printf("%u %s %" PRIu64 " %" PRId64 "\n", node->depth, node->name, node->count, node->total_ns);
    return 0;
}

SCENARIO(visit)
{
    struct lapse_report *report = open_argument();
    struct lapse_report_options options = LAPSE_REPORT_OPTIONS(.inside = (const char *const[]){ "query", NULL });
    CHECK(lapse_report_visit_events(report, &options, print_event, &(int){ 3 }) == 7);
    CHECK(lapse_report_visit_tree(report, &options, print_node, NULL) == 0);
    lapse_report_close(report);
}

SCENARIO(filter)
{
    struct lapse_report *report = open_argument();
    struct lapse_report_options options =
        LAPSE_REPORT_OPTIONS(.inside = (const char *const[]){ "q", NULL },
                             .exclude_names = (const char *const[]){ "parse", NULL },
                             .where = (const char *const[]){ "rows>=3", NULL },
                             .renames = (const char *const[]){ "uery=>", NULL }, .align = "tick", .longer_than_ns = 200,
                             .last_ns = 1000000);
    CHECK(lapse_report_visit_tree(report, &options, print_node, NULL) == 0);
    /* A program of the first release knows none of those, and no call's filters outlast it. */
    options.size = offsetof(struct lapse_report_options, exclude_names);
    options.inside = (const char *const[]){ "query", NULL };
    CHECK(lapse_report_visit_tree(report, &options, print_node, NULL) == 0);
    options = (struct lapse_report_options)LAPSE_REPORT_OPTIONS(.where = (const char *const[]){ "rows>x", NULL });
    CHECK(lapse_report_check(&options) == -EINVAL && strstr(lapse_report_error(), "\n  rows>x\n       ^"));
    lapse_report_close(report);
}

static int print_flow(void *unused, const struct lapse_report_event *event)
{
    static const char *const kinds[] = { "flow", "start", "step", "end" };
    (void)unused;
    if (event->flow_id)
        printf("%s %" PRIu64 " %s %" PRId64 " %" PRId64 "\n",
               event->is_open ? "open" : kinds[event->kind - LAPSE_REPORT_FLOW], event->flow_id, event->name,
               event->start_ns, event->end_ns);
    return 0;
}

SCENARIO(visit_flows)
{
    struct lapse_report *report = open_argument();
    CHECK(lapse_report_visit_events(report, NULL, print_flow, NULL) == 0);
    lapse_report_close(report);
}

static int print_function(void *unused, const struct lapse_report_function *function)
{
    (void)unused;
    printf("%s %s %" PRId64 " %" PRId64 "\n", function->name, function->module, function->self_samples,
           function->total_cpu_ns);
    return 0;
}

SCENARIO(visit_functions)
{
    struct lapse_report *report = open_argument();
    struct lapse_report_options options =
        LAPSE_REPORT_OPTIONS(.inside = (const char *const[]){ "frame", NULL }, .top = 2);
    CHECK(lapse_report_visit_functions(report, &options, print_function, NULL) == 0);
    lapse_report_close(report);
}

SCENARIO(itself)
{
    struct lapse_report *report;
    CHECK(lapse_report_open_recording(&report) == -ENOENT && strstr(lapse_report_error(), "no recording"));
    CHECK(lapse_report_open(&report, &(const char *){ "missing" }, 1) == -EIO &&
          strstr(lapse_report_error(), "missing"));
    CHECK(lapse_report_check(&(struct lapse_report_options)LAPSE_REPORT_OPTIONS(.view = "pie")) == -EINVAL);
    CHECK(lapse_recording_enable() == 0);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 100000; i++) {
            TRACE_SCOPE("step");
        }
        CHECK(lapse_report_open_recording(&report) == 0);
        CHECK(lapse_report_visit_tree(report, NULL, print_node, NULL) == 0 && lapse_report_problems(report, NULL) == 0);
        lapse_report_close(report);
    }
}
