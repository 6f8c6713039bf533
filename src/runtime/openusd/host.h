/* The program's own use of OpenUSD's collector. The collector's flag is always set, so that events are made at all.
 * Whether the program has enabled the collector is kept here, and OpenUSD's lists get only the events of those times.
 */
#ifndef LAPSE_OPENUSD_HOST_H
#define LAPSE_OPENUSD_HOST_H

#include "format/compiler.h"
#include "runtime/openusd/abi.h"

/* OpenUSD's own functions. */
extern LAPSE_HIDDEN struct usd_functions lapse_usd_original;

/* The time since which the collector has been disabled, or UINT64_MAX while it is enabled. */
extern LAPSE_HIDDEN _Atomic uint64_t lapse_usd_disabled_ticks;

/* Comes before any hook runs. */
void lapse_usd_host_start(const struct usd_functions *original);

void lapse_usd_host_set_enabled(bool is_enabled);

static inline bool lapse_usd_host_is_enabled(void)
{
    return lapse_usd_disabled_ticks == UINT64_MAX;
}

/* For a time before all the switches that are remembered, it answers for the present. */
bool lapse_usd_host_was_enabled(uint64_t ticks);

/* Takes room for a string in the thread's list, whose arena is at that offset. Like OpenUSD, it may throw. */
char *lapse_usd_host_reserve(struct usd_list *list, size_t arena_offset, size_t bytes);

/* Appends a copy of the event, and of any string in it, as OpenUSD's inline code would have. */
void lapse_usd_host_append(struct usd_thread *thread, struct usd_event event, size_t arena_offset);

#endif
