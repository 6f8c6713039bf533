/* The macros that <lapse/trace.h> describes. Include that instead.
 *
 * This file has no guard: <lapse/pxr.h> includes it again, to replace the macros of an OpenUSD header that came
 * between.
 */
#undef TRACE_FUNCTION
#undef TRACE_SCOPE
#undef TRACE_FUNCTION_SCOPE
#undef TRACE_SCOPE_DYNAMIC
#undef TRACE_FUNCTION_DYNAMIC
#undef TRACE_MARKER
#undef TRACE_MARKER_DYNAMIC
#undef TRACE_COUNTER_DELTA
#undef TRACE_COUNTER_VALUE
#undef TRACE_COUNTER_DELTA_DYNAMIC
#undef TRACE_COUNTER_VALUE_DYNAMIC
#undef TRACE_COUNTER_DELTA_CODE

/* Ends the macros that are statements. It is a semicolon under OpenUSD's own paths. */
#ifndef LAPSE_SEMICOLON_
#define LAPSE_SEMICOLON_
#endif

#ifndef TRACE_ENABLE
#ifdef TRACE_DISABLE
#define TRACE_ENABLE 0
#else
#define TRACE_ENABLE 1
#endif
#endif

#if TRACE_ENABLE && !defined(TRACE_DISABLE)

/* Scopes, called "function", "literal", "function (literal)", "name" and "function [name]". */
#define TRACE_FUNCTION() LAPSE_LITERAL_SCOPE_(LAPSE_FUNCTION_SITE_(LAPSE_NONE_))
#define TRACE_SCOPE(literal) LAPSE_LITERAL_SCOPE_(LAPSE_NAMED_SITE_(literal))
#define TRACE_FUNCTION_SCOPE(literal) LAPSE_LITERAL_SCOPE_(LAPSE_FUNCTION_SITE_(literal))
#define TRACE_SCOPE_DYNAMIC(...) \
    LAPSE_SCOPE_IF_LISTENING_(lapse_site_enter_named, LAPSE_BARE_SITE_(), LAPSE_TEXT_((__VA_ARGS__)))
#define TRACE_FUNCTION_DYNAMIC(...) \
    LAPSE_SCOPE_IF_LISTENING_(lapse_site_enter_suffixed, LAPSE_FUNCTION_SITE_(LAPSE_NONE_), LAPSE_TEXT_((__VA_ARGS__)))

/* Instants. */
#define TRACE_MARKER(literal) \
    (LAPSE_MAY_LISTEN_() ? lapse_site_mark(LAPSE_NAMED_SITE_(literal)) : (void)0) LAPSE_SEMICOLON_
#define TRACE_MARKER_DYNAMIC(...) \
    LAPSE_IF_LISTENING_(lapse_site_mark_named(LAPSE_BARE_SITE_(), LAPSE_TEXT_((__VA_ARGS__)))) LAPSE_SEMICOLON_

/* Counters. A delta, of either sign, adds to one, and a value sets it. */
#define TRACE_COUNTER_DELTA(literal, ...) \
    LAPSE_IF_LISTENING_(lapse_site_add(LAPSE_NAMED_SITE_(literal), LAPSE_DOUBLE_(__VA_ARGS__))) LAPSE_SEMICOLON_
#define TRACE_COUNTER_VALUE(literal, ...) \
    LAPSE_IF_LISTENING_(lapse_site_set(LAPSE_NAMED_SITE_(literal), LAPSE_DOUBLE_(__VA_ARGS__))) LAPSE_SEMICOLON_
#define TRACE_COUNTER_DELTA_DYNAMIC(name, ...)                                                                   \
    LAPSE_IF_LISTENING_(lapse_site_add_named(LAPSE_BARE_SITE_(), LAPSE_TEXT_(name), LAPSE_DOUBLE_(__VA_ARGS__))) \
    LAPSE_SEMICOLON_
#define TRACE_COUNTER_VALUE_DYNAMIC(name, ...)                                                                   \
    LAPSE_IF_LISTENING_(lapse_site_set_named(LAPSE_BARE_SITE_(), LAPSE_TEXT_(name), LAPSE_DOUBLE_(__VA_ARGS__))) \
    LAPSE_SEMICOLON_

/* Runs a block that sets the double `value`, and adds that to the counter. */
#define TRACE_COUNTER_DELTA_CODE(literal, ...)                 \
    {                                                          \
        if (lapse_is_listening()) {                            \
            double value = 0;                                  \
            __VA_ARGS__;                                       \
            lapse_site_add(LAPSE_NAMED_SITE_(literal), value); \
        }                                                      \
    }

/* A scope with one or more LAPSE_FIELD(key, value), and a statement that gives more to the innermost scope. */
#define LAPSE_SCOPE_WITH(literal, ...) \
    LAPSE_SCOPE_IF_LISTENING_(LAPSE_ENTER_WITH_, LAPSE_NAMED_SITE_(literal), LAPSE_FIELD_ARGUMENTS_(__VA_ARGS__))
#define LAPSE_SCOPE_ADD_FIELDS(...) LAPSE_IF_LISTENING_(LAPSE_ADD_FIELDS_(__VA_ARGS__))

#define LAPSE_LITERAL_SCOPE_(site) LAPSE_BLOCK_SCOPE_(LAPSE_MAY_LISTEN_(), lapse_site_enter, site)
#define LAPSE_SCOPE_IF_LISTENING_(...) LAPSE_BLOCK_SCOPE_(lapse_is_listening(), __VA_ARGS__)
#define LAPSE_IF_LISTENING_(...) (lapse_is_listening() ? __VA_ARGS__ : (void)0)

#else

/* The arguments are still named, so that variables kept for them don't become unused. */
#define LAPSE_NEVER_(...) (0 ? (void)(__VA_ARGS__) : (void)0)

#define TRACE_FUNCTION()
#define TRACE_SCOPE(literal) LAPSE_NEVER_(literal);
#define TRACE_FUNCTION_SCOPE(literal) LAPSE_NEVER_(literal);
#define TRACE_SCOPE_DYNAMIC(...) LAPSE_NEVER_(LAPSE_TEXT_((__VA_ARGS__)));
#define TRACE_FUNCTION_DYNAMIC(...) TRACE_SCOPE_DYNAMIC(__VA_ARGS__)
#define TRACE_MARKER(literal) LAPSE_NEVER_(literal) LAPSE_SEMICOLON_
#define TRACE_MARKER_DYNAMIC(...) LAPSE_NEVER_(LAPSE_TEXT_((__VA_ARGS__))) LAPSE_SEMICOLON_
#define TRACE_COUNTER_DELTA(literal, ...) LAPSE_NEVER_((void)(literal), LAPSE_DOUBLE_(__VA_ARGS__)) LAPSE_SEMICOLON_
#define TRACE_COUNTER_VALUE(literal, ...) TRACE_COUNTER_DELTA(literal, __VA_ARGS__)
#define TRACE_COUNTER_DELTA_DYNAMIC(name, ...) TRACE_COUNTER_DELTA(LAPSE_TEXT_(name), __VA_ARGS__)
#define TRACE_COUNTER_VALUE_DYNAMIC(name, ...) TRACE_COUNTER_DELTA(LAPSE_TEXT_(name), __VA_ARGS__)
#define TRACE_COUNTER_DELTA_CODE(literal, ...)   \
    {                                            \
        if (0) {                                 \
            double value = 0;                    \
            __VA_ARGS__;                         \
            TRACE_COUNTER_DELTA(literal, value); \
        }                                        \
    }
#define LAPSE_SCOPE_WITH(literal, ...) TRACE_SCOPE(literal) LAPSE_SCOPE_ADD_FIELDS(__VA_ARGS__);
#define LAPSE_SCOPE_ADD_FIELDS(...) LAPSE_NEVER_(LAPSE_FIELD_LIST_(__VA_ARGS__))

#endif

/* The fields are made and used in one expression, which keeps C++ temporaries alive. */
#ifdef __cplusplus
#define LAPSE_FIELD_LIST_(...)           \
    ::std::initializer_list<lapse_field> \
    {                                    \
        __VA_ARGS__                      \
    }
#define LAPSE_FIELD_ARGUMENTS_(...) LAPSE_FIELD_LIST_(__VA_ARGS__)
#define LAPSE_ENTER_WITH_ ::lapse::detail::enter_with
#define LAPSE_ADD_FIELDS_(...) ::lapse::detail::add_fields(LAPSE_FIELD_LIST_(__VA_ARGS__))
#else
#define LAPSE_FIELD_LIST_(...) ((const struct lapse_field[]){ __VA_ARGS__ })
#define LAPSE_FIELD_COUNT_(...) (sizeof LAPSE_FIELD_LIST_(__VA_ARGS__) / sizeof(struct lapse_field))
#define LAPSE_FIELD_ARGUMENTS_(...) LAPSE_FIELD_LIST_(__VA_ARGS__), LAPSE_FIELD_COUNT_(__VA_ARGS__)
#define LAPSE_ENTER_WITH_ lapse_site_enter_with
#define LAPSE_ADD_FIELDS_(...) lapse_scope_add_fields(LAPSE_FIELD_ARGUMENTS_(__VA_ARGS__))
#endif
