/* Variables that end something when their block ends. Include <lapse/lapse.h> or <lapse/span.h> instead. */
#ifndef LAPSE_GUARD_H
#define LAPSE_GUARD_H

#include <lapse/site.h>

/* C++ and clang refuse a goto or a case label that jumps past a guard. gcc would end what never began, but it refuses
 * to jump past a variably modified type, which costs nothing. */
#if defined(__cplusplus) || defined(__clang__)
#define LAPSE_NO_JUMP_PAST_
#else
/* clang-format off */
#define LAPSE_NO_JUMP_PAST_                                                                                      \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"")                                   \
    __attribute__((unused)) typedef char LAPSE_UNIQUE_(lapse_scope_needs_braces_, __COUNTER__)[((void)0, 1)];    \
    _Pragma("GCC diagnostic pop")
/* clang-format on */
#endif

/* Follow it with an initialiser. `end` is given the variable's address. */
#define LAPSE_GUARD_(type, end) \
    LAPSE_NO_JUMP_PAST_ __attribute__((cleanup(end), unused)) type const LAPSE_UNIQUE_(lapse_guard_, __COUNTER__)

#endif
