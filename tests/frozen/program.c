/* A program of the first release. It is built on the headers beside it, and run with today's libraries. With an
 * argument it makes the records that only mistakes and deaths make. Never change it. */
#include <lapse/lapse.h>
#include <lapse/report.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf landing;

static void on_event(const struct lapse_layer_call *call)
{
    printf("%s/%s %zu\n", call->target, call->name, call->field_count);
}

static int on_node(void *context, const struct lapse_report_node *node)
{
    (void)context;
    printf("%u %s %d\n", node->depth, node->name, (int)node->count);
    return 0;
}

static void use_macros(void)
{
    static char long_name[1100];
    TRACE_FUNCTION();
    LAPSE_SCOPE_ADD_FIELDS(LAPSE_FIELD("i64", INT64_MIN), LAPSE_FIELD("u64", UINT64_MAX), LAPSE_FIELD("f64", 0.1),
                           LAPSE_FIELD("i32", -1), LAPSE_FIELD("u32", 1U), LAPSE_FIELD("f32", 0.5F),
                           LAPSE_FIELD("bool", (bool)true), LAPSE_FIELD("string", "text"));
    for (int i = 0; i < 700; i++) {
        TRACE_SCOPE_DYNAMIC(i % 2 ? "odd" : "even");
        TRACE_COUNTER_DELTA("sum", 1);
        TRACE_COUNTER_VALUE("level", i);
    }
    TRACE_MARKER_DYNAMIC(memset(long_name, 'n', sizeof long_name - 1));
    lapse_scope_begin("first");
    lapse_scope_begin("second");
    lapse_scope_end("first");
    lapse_scope_end("second");
    uint64_t now_ns = lapse_now();
    lapse_interval_record("interval", "track", now_ns - 500, now_ns - 100);
}

static void *use_nvtx_model(void *domain)
{
    lapse_thread_name("helper");
    LAPSE_SCOPED_RANGE(domain, .string = lapse_string_register(domain, "read"),
                       .category = lapse_category_register(domain, "io"), .color = LAPSE_COLOR_TOMATO,
                       .payload = LAPSE_VALUE(7));
    lapse_resource_release(lapse_resource_name(domain, lapse_object_handle(9), "buffer"));
    lapse_lock lock = lapse_lock_create(domain, "lock");
    lapse_lock_acquire_start(lock);
    lapse_lock_acquire_failed(lock);
    lapse_lock_acquire_start(lock);
    lapse_lock_acquire_success(lock);
    lapse_lock_releasing(lock);
    lapse_lock_destroy(lock);
    return NULL;
}

static void skip_a_scope(void)
{
    TRACE_SCOPE("landing");
    if (setjmp(landing))
        return;
    TRACE_SCOPE("skipped");
    longjmp(landing, 1);
}

int main(int count, char **arguments)
{
    (void)arguments;
    struct lapse_report *report;
    if (lapse_recording_enable() || lapse_layer_add(&(struct lapse_layer)LAPSE_LAYER(.on_event = on_event)))
        return 1;
    lapse_domain *disk = lapse_domain_create("disk");
    lapse_range range = lapse_range_start(disk, "range");
    lapse_span *span = LAPSE_SPAN("db", "query", LAPSE_FIELD("rows", 1));
    lapse_span_enter(span);
    use_macros();
    LAPSE_EVENT("db", "retry", LAPSE_FIELD("attempt", 2));
    lapse_span_exit(span);
    LAPSE_SPAN_RECORD(span, LAPSE_FIELD("rows", 2));
    lapse_span_close(span);
    lapse_range_end(range);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, use_nvtx_model, disk) || pthread_join(thread, NULL))
            return 1;
    }
    if (count > 1) {
        skip_a_scope();
        lapse_pop(disk);
        TRACE_SCOPE("doomed");
        raise(SIGKILL);
    }
    struct lapse_report_options options = LAPSE_REPORT_OPTIONS(.sort = "name", .view = "tree", .depth = 2);
    if (lapse_report_open_recording(&report) || lapse_report_visit_tree(report, &options, on_node, NULL))
        return 1;
    lapse_report_close(report);
    return 0;
}
