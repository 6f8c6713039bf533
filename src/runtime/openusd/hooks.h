#ifndef LAPSE_OPENUSD_HOOKS_H
#define LAPSE_OPENUSD_HOOKS_H

#include "format/compiler.h"
#include "runtime/openusd/abi.h"

/* What runs in place of OpenUSD's functions. */
extern LAPSE_HIDDEN const struct usd_functions lapse_usd_hooks;

#endif
