/* <lapse/span.h>, used rightly and wrongly. */
#include "scenario.h"

#include <lapse/span.h>

#include <sys/resource.h>
#include <unistd.h>

static void fetch(const char *table, int rows)
{
    LAPSE_INSTRUMENT("db", table, rows);
}

SCENARIO(basics)
{
    char text[] = "before";
    lapse_span *span = LAPSE_SPAN("db", "query", LAPSE_FIELD("color", "Tomato"), LAPSE_FIELD("category", "reads"),
                                  LAPSE_FIELD("payload", 1), LAPSE_FIELD("text", text));
    text[0] = '?';
    lapse_span_enter(span);
    CHECK(lapse_span_current() == span);
    LAPSE_EVENT("db", "retry", LAPSE_FIELD("attempt", 2U), LAPSE_FIELD("message", "timed out"));
    fetch("users", 3);
    lapse_span_exit(span);
    LAPSE_SPAN_RECORD(span, LAPSE_FIELD("payload", 2.5), LAPSE_FIELD("done", (bool)true));
    {
        LAPSE_SCOPED_ENTER(span);
        LAPSE_SCOPED_ENTER(span);
        lapse_span_close(LAPSE_SPAN_UNDER(NULL, LAPSE_LEVEL_INFO, "net", "orphan"));
    }
    lapse_span_close(span);
}

SCENARIO(styles)
{
    LAPSE_EVENT("t", "name", LAPSE_FIELD("color", "REBECCAPURPLE"));
    LAPSE_EVENT("t", "unknown name", LAPSE_FIELD("color", "plaid"));
    LAPSE_EVENT("t", "signed", LAPSE_FIELD("color", (int32_t)0x10203040));
    LAPSE_EVENT("t", "unsigned", LAPSE_FIELD("color", (uint32_t)0x10203040));
    LAPSE_EVENT("t", "no alpha", LAPSE_FIELD("color", (uint32_t)0x203040));
    LAPSE_EVENT("t", "long", LAPSE_FIELD("color", (int64_t)0x10203040));
    LAPSE_EVENT("t", "too wide", LAPSE_FIELD("color", (uint64_t)1 << 32));
    LAPSE_EVENT("t", "bool", LAPSE_FIELD("payload", (bool)true));
    LAPSE_EVENT("t", "float", LAPSE_FIELD("payload", 0.5F));
}

static void *take_turns(void *span)
{
    for (int i = 0; i < 20000; i++) {
        LAPSE_SCOPED_ENTER((lapse_span *)span);
        LAPSE_SCOPED_SPAN("pool", "child", LAPSE_FIELD("number", i));
        if (i % 1000 == 0)
            LAPSE_SPAN_RECORD((lapse_span *)span, LAPSE_FIELD("progress", i));
    }
    return NULL;
}

SCENARIO(on_many_threads)
{
    lapse_span *span = LAPSE_SPAN("pool", "shared");
    on_threads(3, take_turns, span);
    lapse_span_close(span);
}

SCENARIO(mistakes)
{
    lapse_span_enter(NULL);
    lapse_span_exit(NULL);
    lapse_span_close(NULL);
    lapse_span *first = LAPSE_SPAN("t", "first"), *second = LAPSE_SPAN("t", "second");
    lapse_span_exit(first); /* with no enter */
    lapse_span_enter(first);
    lapse_span_enter(second);
    lapse_span_exit(first); /* out of order */
    lapse_span_close(second);
    lapse_span_exit(second); /* after its close */
    lapse_span_close(first);
    lapse_span_close(first); /* twice */
    LAPSE_SCOPED_SPAN("t", "after");
}

static int evaluated;

SCENARIO(levels)
{
    LAPSE_EVENT_AT(LAPSE_LEVEL_TRACE, "db", "trace", LAPSE_FIELD("n", ++evaluated));
    LAPSE_EVENT_AT(LAPSE_LEVEL_DEBUG, "db.pool", "debug", LAPSE_FIELD("n", ++evaluated));
    LAPSE_EVENT_AT(LAPSE_LEVEL_WARN, "net", "warn", LAPSE_FIELD("n", ++evaluated));
    lapse_span *span = LAPSE_SPAN("net", "info", LAPSE_FIELD("n", ++evaluated));
    printf("%d %s\n", evaluated, span ? "span" : "NULL");
    lapse_span_close(span);
}

static void tell(const char *what, const struct lapse_layer_call *call)
{
    int *calls = (int *)call->storage;
    printf("%s %s fields=%zu calls=%d parent=%d\n", what, call->name, call->field_count, calls ? ++*calls : 0,
           call->parent_storage ? *(int *)call->parent_storage : 0);
    LAPSE_EVENT("db", "from the layer");
}

#define CALLBACK(what)                                            \
    static void on_##what##_(const struct lapse_layer_call *call) \
    {                                                             \
        tell(#what, call);                                        \
    }
CALLBACK(new)
CALLBACK(record)
CALLBACK(enter)
CALLBACK(exit)
CALLBACK(close)
CALLBACK(event)

SCENARIO(layer)
{
    struct lapse_layer layer =
        LAPSE_LAYER(.filter = "db=nonsense", .storage_bytes = sizeof(int), .on_new = on_new_, .on_record = on_record_,
                    .on_enter = on_enter_, .on_exit = on_exit_, .on_close = on_close_, .on_event = on_event_);
    CHECK(lapse_layer_add(&layer) == LAPSE_ERROR_BAD_FILTER);
    layer.filter = "db=info";
    CHECK(lapse_layer_add(&layer) == 0);
    basics();
}

SCENARIO(churn)
{
    for (long i = number_argument(0); i > 0; i--) {
        LAPSE_SCOPED_SPAN("t", "brief", LAPSE_FIELD("number", i));
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

/* An outer span lasts at least a millisecond, and starts as long after its event. */
SCENARIO(scoped)
{
    for (int paused = 0; paused < 2; paused++) {
        LAPSE_EVENT("t", "before");
        usleep(1000);
        LAPSE_SCOPED_SPAN("t", "outer");
        if (paused)
            lapse_recording_disable();
        usleep(1000);
        lapse_recording_enable();
        LAPSE_SCOPED_SPAN("t", "inner");
    }
}
