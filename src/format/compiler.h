/* Assertions, and the hints to the compiler that the fast paths rely on. */
#ifndef LAPSE_FORMAT_COMPILER_H
#define LAPSE_FORMAT_COMPILER_H

#define LAPSE_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LAPSE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LAPSE_INLINE static inline __attribute__((always_inline))
#define LAPSE_NOINLINE __attribute__((noinline))
/* Gathers the commonest events' code in one page, which matters when a program has run for long between two. */
#define LAPSE_HOT __attribute__((hot))

/* For the declaration of a variable that other files use: it lets them reach it without the global offset table. */
#define LAPSE_HIDDEN __attribute__((visibility("hidden")))

#define LAPSE_COUNT(array) (sizeof(array) / sizeof *(array))

/* States an invariant of Lapse's own code, never something that a user's program or file could get wrong. Only builds
 * with the CMake option LAPSE_ASSERTIONS check it, whatever NDEBUG says, so a user's debug build is never aborted. */
#if defined(LAPSE_ASSERTIONS) && LAPSE_ASSERTIONS && __STDC_HOSTED__
#undef NDEBUG
#include <assert.h>
#define LAPSE_ASSERT(condition) assert(condition)
#else
#define LAPSE_ASSERT(condition) ((void)sizeof(!(condition)))
#endif

#endif
