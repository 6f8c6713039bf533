/* Every macro in every form that has to compile. It is built as C and as C++, and compiled out as well.
 * It prints how many arguments were evaluated. */
#include <lapse/trace.h>

#include <stdio.h>

static int evaluated;

static const char *counted_name(const char *name)
{
    evaluated++;
    return name;
}

static int counted_number(int number)
{
    evaluated++;
    return number;
}

static void all_twelve(void)
{
    TRACE_FUNCTION();
    TRACE_SCOPE("scope");
    TRACE_FUNCTION_SCOPE("part");
    TRACE_SCOPE_DYNAMIC(counted_name("dynamic"));
    TRACE_FUNCTION_DYNAMIC(counted_name("suffix"));
    TRACE_MARKER("marker");
    TRACE_MARKER_DYNAMIC(counted_name("dynamic marker"));
    TRACE_COUNTER_DELTA("delta", counted_number(-3));
    TRACE_COUNTER_DELTA_DYNAMIC(counted_name("dynamic delta"), counted_number(4));
    TRACE_COUNTER_VALUE("value", counted_number(5));
    TRACE_COUNTER_VALUE_DYNAMIC(counted_name("dynamic value"), counted_number(6));
    TRACE_COUNTER_DELTA_CODE("code", {
        int one = counted_number(3), other = 4;
        value = one + other;
    });
}

/* clang-format off */
static void without_semicolons(void)
{
    TRACE_FUNCTION()
    TRACE_SCOPE("bare")
    TRACE_FUNCTION_SCOPE("bare")
    TRACE_SCOPE_DYNAMIC("bare dynamic")
    TRACE_FUNCTION_DYNAMIC("bare")
    TRACE_COUNTER_DELTA_CODE("bare code", { value = 1; })
    TRACE_COUNTER_DELTA_CODE("bare code", value = 2;)
}

static void two_on_a_line(void)
{
    TRACE_SCOPE("left"); TRACE_SCOPE("right"); TRACE_MARKER("twice"); TRACE_MARKER("twice");
}
/* clang-format on */

static void as_single_statements(int choice)
{
    if (choice == 0)
        TRACE_MARKER("branch");
    else if (choice == 1)
        TRACE_MARKER_DYNAMIC("dynamic branch");
    else if (choice == 2)
        TRACE_COUNTER_DELTA("branches", 1);
    else if (choice == 3)
        TRACE_COUNTER_DELTA_DYNAMIC("branches", 10);
    else if (choice == 4)
        TRACE_COUNTER_VALUE("branch value", 1);
    else if (choice == 5)
        TRACE_COUNTER_VALUE_DYNAMIC("branch value", 2);
    else if (choice == 6)
        TRACE_COUNTER_DELTA_CODE("branches", { value = 100; })
    else
        TRACE_MARKER("last branch");
}

static void used_only_by_macros(const char *name, size_t size, int rows)
{
    static const char constant[] = "constant";
    TRACE_SCOPE(constant);
    TRACE_SCOPE_DYNAMIC(name);
    TRACE_COUNTER_VALUE("size", size);
    LAPSE_SCOPE_WITH("with fields", LAPSE_FIELD("rows", rows), LAPSE_FIELD("late", counted_name("no")));
    LAPSE_SCOPE_ADD_FIELDS(LAPSE_FIELD("late", counted_number(1)));
}

static int every_way_out(void)
{
    for (int i = 0;; i++) {
        TRACE_SCOPE("turn");
        if (i == 0)
            continue;
        if (i == 2)
            break;
    }
    {
        TRACE_SCOPE("jumped out of");
        goto out;
    }
out:;
    TRACE_SCOPE("returned from");
    return 0;
}

int main(void)
{
    all_twelve();
    without_semicolons();
    two_on_a_line();
    for (int choice = 0; choice < 8; choice++)
        as_single_statements(choice);
    used_only_by_macros("parameter", 8, 9);
    every_way_out();
    TRACE_SCOPE("after");
    printf("%d\n", evaluated);
    return 0;
}
