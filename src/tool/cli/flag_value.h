/* A flag whose value help writes as "[=HZ]" may be given bare, and then has the value "". Only = joins a value to it.
 */
#ifndef LAPSE_CLI_FLAG_VALUE_H
#define LAPSE_CLI_FLAG_VALUE_H

#include "tool/cli/command.h"

static inline bool flag_needs_value(const struct flag *flag)
{
    return flag->value && *flag->value != '[';
}

#endif
