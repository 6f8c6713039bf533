/* Lapse's own vocabularies, through the shared library. */
#include "measure.h"

#include <lapse/lapse.h>
#include <lapse/span.h>
#include <lapse/trace.h>

static lapse_domain *domain;
static const lapse_string *string;
static const lapse_category *category;

CASE(scope, TRACE_SCOPE("scope"))
CASE(named, TRACE_SCOPE_DYNAMIC(names[i % NAMES]))
CASE(counter, TRACE_COUNTER_VALUE("counter", i))
CASE(push, lapse_push(domain, names[0]), lapse_pop(domain))
CASE(styled, LAPSE_SCOPED_RANGE(domain, .string = string, .category = category, .color = LAPSE_COLOR_TOMATO,
                                .payload = LAPSE_VALUE(i)))
CASE(styled_range, lapse_range_end(LAPSE_RANGE_START(domain, .string = string, .category = category,
                                                     .color = LAPSE_COLOR_TOMATO, .payload = LAPSE_VALUE(i))))
CASE(span, lapse_span *query = LAPSE_SPAN("db", "query", LAPSE_FIELD("table", "users"), LAPSE_FIELD("rows", i));
     lapse_span_enter(query); lapse_span_exit(query); lapse_span_close(query))
CASE(scoped_span, LAPSE_SCOPED_SPAN("db", "query", LAPSE_FIELD("table", "users"), LAPSE_FIELD("rows", i)))

static void turn(long iterations)
{
    lapse_span *session = LAPSE_SPAN("db", "session");
    for (long i = 0; i < iterations; i++) {
        lapse_span_enter(session);
        lapse_span_exit(session);
    }
    lapse_span_close(session);
}

int main(int count, char **arguments)
{
    static const struct bench_case cases[] = {
        { "floor", floor_case },
        { "scope", scope },
        { "named", named },
        { "counter", counter },
        { "push", push },
        { "styled", styled },
        { "styled_range", styled_range },
        { "span", span },
        { "scoped_span", scoped_span },
        { "turn", turn },
        { NULL, NULL },
    };
    domain = lapse_domain_create("bench");
    string = lapse_string_register(domain, "styled");
    category = lapse_category_register(domain, "category");
    return measure(cases, count, arguments);
}
