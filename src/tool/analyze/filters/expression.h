/* What the two filters that take an expression share: an error that points at the place. */
#ifndef LAPSE_ANALYZE_FILTERS_EXPRESSION_H
#define LAPSE_ANALYZE_FILTERS_EXPRESSION_H

#include "tool/read/failure.h"

/* Sets the error to `problem`, and under it the expression, with a caret at `place`. Returns false. */
static inline bool expression_refuse(GError **error, const char *flag, const char *expression, const char *place,
                                     const char *problem)
{
    g_autofree char *before = g_utf8_make_valid(expression, place - expression);
    int column = (int)g_utf8_strlen(before, -1) + 1;
    g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE,
                "%s is wrong at column %d: %s." MESSAGE_BREAK "  %s" MESSAGE_BREAK "  %*s", flag, column, problem,
                expression, column, "^");
    return false;
}

#endif
