/* What the macros of <lapse/trace.h> expand to: a descriptor for each call site, and the calls that take one.
 * Compiled programs depend on all of this, so it only ever grows. Use the macros rather than these calls. */
#ifndef LAPSE_SITE_H
#define LAPSE_SITE_H

#include <lapse/value.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LAPSE_SITE_VERSION 1

/* Lapse copies the strings when a site is first used, and keeps no pointer to it, so its library may be unloaded.
 * The site is called "name", "function", or with both "function (name)". A later version appends members. */
struct lapse_site {
    uint32_t version;
    uint32_t line;
    uint32_t label;        /* Lapse's own; starts as 0 */
    uint32_t reserved;     /* likewise */
    const char *name;      /* or NULL */
    const char *function;  /* __func__, or NULL */
    const char *signature; /* __PRETTY_FUNCTION__ in C++, or NULL */
    const char *file;
};

/* None of these fails, throws or changes errno, and any thread or signal handler may call them. */
#define LAPSE_SITE_API LAPSE_EVENT_API __attribute__((nothrow))

/* A begin returns the token that ends its scope, on the same thread, or 0 if there is nothing to end. */
LAPSE_SITE_API uint64_t lapse_site_begin(struct lapse_site *site);
LAPSE_SITE_API uint64_t lapse_site_begin_with(struct lapse_site *site, const struct lapse_field *fields, size_t count);
LAPSE_SITE_API void lapse_site_end(uint64_t token);
LAPSE_SITE_API void lapse_site_mark(struct lapse_site *site);
LAPSE_SITE_API void lapse_site_add(struct lapse_site *site, double delta);
LAPSE_SITE_API void lapse_site_set(struct lapse_site *site, double value);

/* The same, under `name` instead of the site's own. */
LAPSE_SITE_API uint64_t lapse_site_begin_named(struct lapse_site *site, struct lapse_text name);
LAPSE_SITE_API void lapse_site_mark_named(struct lapse_site *site, struct lapse_text name);
LAPSE_SITE_API void lapse_site_add_named(struct lapse_site *site, struct lapse_text name, double delta);
LAPSE_SITE_API void lapse_site_set_named(struct lapse_site *site, struct lapse_text name, double value);

/* Begins a scope called "site [suffix]". */
LAPSE_SITE_API uint64_t lapse_site_begin_suffixed(struct lapse_site *site, struct lapse_text suffix);

/* The four begins again, for a scope that a block ends. `anchor` is the address of the variable that will hold the
 * token, and tells Lapse whether a scope that is still open was suspended with its fiber or skipped by a longjmp. */
LAPSE_SITE_API uint64_t lapse_site_enter(struct lapse_site *site, uintptr_t anchor);
LAPSE_SITE_API uint64_t lapse_site_enter_with(struct lapse_site *site, const struct lapse_field *fields, size_t count,
                                              uintptr_t anchor);
LAPSE_SITE_API uint64_t lapse_site_enter_named(struct lapse_site *site, struct lapse_text name, uintptr_t anchor);
LAPSE_SITE_API uint64_t lapse_site_enter_suffixed(struct lapse_site *site, struct lapse_text suffix, uintptr_t anchor);

/* Added to an anchor by code that may have coroutines, whose variables a compiler may keep on their caller's stack. */
#define LAPSE_ANCHOR_MAY_BE_IN_COROUTINE 1U

/* What reports call the site. The string lasts as long as the process. */
LAPSE_SITE_API const char *lapse_site_name(struct lapse_site *site);

#ifdef __cplusplus
}
#endif

/* For macros with no argument to evaluate, which can leave it to the call to resolve the gate. */
#define LAPSE_MAY_LISTEN_()                                                                   \
    __builtin_expect((__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) &                        \
                      (LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD | LAPSE_GATE_UNRESOLVED)) != 0, \
                     0)

#ifdef __cplusplus

namespace lapse
{
namespace detail
{

/* With this type, g++ keeps a site in an inline function to its own shared object. Otherwise the site would pin that
 * object in memory, and carry one copy of Lapse's label to another. */
struct __attribute__((visibility("hidden"))) HiddenSite {
    lapse_site site;
};

class Ender
{
public:
    __attribute__((always_inline)) explicit Ender(uint64_t token) noexcept : token_(token) {}
    __attribute__((always_inline)) ~Ender()
    {
        if (__builtin_expect(token_ != 0, 0))
            lapse_site_end(token_);
    }
    Ender(const Ender &) = delete;
    Ender &operator=(const Ender &) = delete;

private:
    uint64_t token_;
};

} // namespace detail
} // namespace lapse

/* Refuses a run-time name, of which a site would keep only the first. */
#if defined(__clang__)
#define LAPSE_CONSTANT_ __attribute__((require_constant_initialization))
#elif __GNUC__ >= 10
#define LAPSE_CONSTANT_ __constinit
#else
#define LAPSE_CONSTANT_
#endif

#define LAPSE_NONE_ nullptr
#define LAPSE_SIGNATURE_ __PRETTY_FUNCTION__
#define LAPSE_DOUBLE_(...) static_cast<double>(__VA_ARGS__)
#define LAPSE_SITE_(name, function, signature)                                                                         \
    __extension__({                                                                                                    \
        LAPSE_CONSTANT_ static ::lapse::detail::HiddenSite lapse_site_ = { { LAPSE_SITE_VERSION, __LINE__, 0, 0, name, \
                                                                             function, signature, __FILE__ } };        \
        &lapse_site_.site;                                                                                             \
    })
#ifdef __cpp_impl_coroutine
#define LAPSE_ANCHOR_(variable) (reinterpret_cast<uintptr_t>(&(variable)) + LAPSE_ANCHOR_MAY_BE_IN_COROUTINE)
#else
#define LAPSE_ANCHOR_(variable) reinterpret_cast<uintptr_t>(&(variable))
#endif
#define LAPSE_TOKEN_VARIABLE_(variable, ...) const ::lapse::detail::Ender variable{ __VA_ARGS__ };

#else

__attribute__((always_inline)) static inline void lapse_site_leave_(const uint64_t *token)
{
    if (__builtin_expect(*token != 0, 0))
        lapse_site_end(*token);
}

#define LAPSE_NONE_ NULL
#define LAPSE_SIGNATURE_ NULL
#define LAPSE_DOUBLE_(...) ((double)(__VA_ARGS__))
#define LAPSE_SITE_(name, function, signature)                                      \
    __extension__({                                                                 \
        static struct lapse_site lapse_site_ = {                                    \
            LAPSE_SITE_VERSION, __LINE__, 0, 0, name, function, signature, __FILE__ \
        };                                                                          \
        &lapse_site_;                                                               \
    })
#define LAPSE_ANCHOR_(variable) ((uintptr_t) & (variable))
#define LAPSE_TOKEN_VARIABLE_(variable, ...) \
    __attribute__((cleanup(lapse_site_leave_), unused)) const uint64_t variable = __VA_ARGS__;

#endif

/* If the condition holds, calls enter(..., anchor), and ends that scope with the block. */
#define LAPSE_BLOCK_SCOPE_(condition, enter, ...) \
    LAPSE_BLOCK_SCOPE_AS_(LAPSE_UNIQUE_(lapse_scope_, __COUNTER__), condition, enter, __VA_ARGS__)
#define LAPSE_BLOCK_SCOPE_AS_(variable, condition, enter, ...) \
    LAPSE_TOKEN_VARIABLE_(variable, condition ? enter(__VA_ARGS__, LAPSE_ANCHOR_(variable)) : 0)

#define LAPSE_NAMED_SITE_(name) LAPSE_SITE_(name, LAPSE_NONE_, LAPSE_NONE_)
#define LAPSE_FUNCTION_SITE_(name) LAPSE_SITE_(name, __func__, LAPSE_SIGNATURE_)
#define LAPSE_BARE_SITE_() LAPSE_NAMED_SITE_(LAPSE_NONE_)

#endif
