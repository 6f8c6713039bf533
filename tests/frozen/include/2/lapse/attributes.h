/* Domains, and what an NVTX-style event can carry. Include <lapse/lapse.h> instead.
 *
 * Any thread may make these calls. They work whether or not anyone is listening, and copy their strings. Narrow
 * strings are UTF-8. What they return lasts as long as the process, and is NULL if memory has run out. */
#ifndef LAPSE_ATTRIBUTES_H
#define LAPSE_ATTRIBUTES_H

#include <lapse/color.h>
#include <lapse/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the lapse_try_* calls return instead of 0. lapse_strerror() explains each. */
enum lapse_error {
    LAPSE_ERROR_STRING_IN_GLOBAL_DOMAIN = -5001,
    LAPSE_ERROR_FOREIGN_STRING = -5002,
    LAPSE_ERROR_FOREIGN_CATEGORY = -5003,
    LAPSE_ERROR_LOCK_ORDER = -5004,
    LAPSE_ERROR_BAD_HANDLE = -5005,
    LAPSE_ERROR_BAD_ATTRIBUTE = -5006,
    LAPSE_ERROR_BAD_FILTER = -5007,
    LAPSE_ERROR_TOO_MANY_LAYERS = -5008,
    LAPSE_ERROR_NO_MEMORY = -5009
};

/* Keeps one library's names, categories and pushes apart from another's. */
typedef struct lapse_domain lapse_domain;
#define LAPSE_GLOBAL ((lapse_domain *)0)

/* One name is one domain, which lives until each create has had its destroy. An empty name gives LAPSE_GLOBAL. */
LAPSE_API lapse_domain *lapse_domain_create(const char *name);
LAPSE_API lapse_domain *lapse_domain_create_wide(const wchar_t *name);

/* Later events in the domain are still recorded, but count as mistakes and reach no NVTX tool. */
LAPSE_API void lapse_domain_destroy(lapse_domain *domain);

/* A message that is copied once rather than at each event. One text is one string in its domain. */
typedef struct lapse_string lapse_string;

LAPSE_API const lapse_string *lapse_string_register(lapse_domain *domain, const char *text);
LAPSE_API const lapse_string *lapse_string_register_wide(lapse_domain *domain, const wchar_t *text);
LAPSE_API void lapse_string_register_many(lapse_domain *domain, const char *const *texts, size_t count,
                                          const lapse_string **strings);

/* One name is one category in its domain. */
typedef struct lapse_category lapse_category;

LAPSE_API const lapse_category *lapse_category_register(lapse_domain *domain, const char *name);
LAPSE_API const lapse_category *lapse_category_register_wide(lapse_domain *domain, const wchar_t *name);
LAPSE_API void lapse_category_register_many(lapse_domain *domain, const char *const *names, size_t count,
                                            const lapse_category **categories);

/* The number that NVTX tools show: distinct within the domain, and counted from 1. It is 0 for NULL. */
LAPSE_API uint32_t lapse_category_id(const lapse_category *category);

#ifdef __cplusplus
#define LAPSE_DEFAULT_(...) = __VA_ARGS__
#else
#define LAPSE_DEFAULT_(...)
#endif

/* Zero always means "none". Of the three kinds of message, the last that is set counts. Append only. */
struct lapse_attributes {
    size_t size LAPSE_DEFAULT_(sizeof(struct lapse_attributes)); /* set by LAPSE_ATTRIBUTES(); 0 is this layout */
    const char *message LAPSE_DEFAULT_({});
    const wchar_t *wide_message LAPSE_DEFAULT_({});
    const lapse_string *string LAPSE_DEFAULT_({});
    const lapse_category *category LAPSE_DEFAULT_({});
    uint32_t color LAPSE_DEFAULT_({});             /* see <lapse/color.h> */
    struct lapse_value payload LAPSE_DEFAULT_({}); /* a number, from LAPSE_VALUE() */
};

#ifdef __cplusplus
}
#endif

/* LAPSE_ATTRIBUTES("text"), or LAPSE_ATTRIBUTES(.message = "text", .color = LAPSE_COLOR_TOMATO), initialises the
 * struct. C++ wants the members in their order. LAPSE_ATTRIBUTES_AT_ points to one for the rest of the expression. */
#ifdef __cplusplus
extern "C++" {
static inline struct lapse_attributes lapse_attributes_from_(const struct lapse_attributes &attributes)
{
    return attributes;
}

static inline struct lapse_attributes lapse_attributes_from_(const char *message)
{
    struct lapse_attributes attributes;
    attributes.message = message;
    return attributes;
}

static inline const struct lapse_attributes *lapse_attributes_at_(const struct lapse_attributes &attributes)
{
    return &attributes;
}
}
#define LAPSE_ATTRIBUTES(...) (__extension__ lapse_attributes_from_({ __VA_ARGS__ }))
#define LAPSE_ATTRIBUTES_AT_(...) lapse_attributes_at_(LAPSE_ATTRIBUTES(__VA_ARGS__))
#else
#define LAPSE_ATTRIBUTES(...)                                \
    {                                                        \
        .size = sizeof(struct lapse_attributes), __VA_ARGS__ \
    }
#define LAPSE_ATTRIBUTES_AT_(...) (&(const struct lapse_attributes)LAPSE_ATTRIBUTES(__VA_ARGS__))
#endif

#endif
