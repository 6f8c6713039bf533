/* Records OpenUSD's events as Lapse's, in the global domain and under the names that OpenUSD's reports give them. */
#ifndef LAPSE_OPENUSD_EVENTS_H
#define LAPSE_OPENUSD_EVENTS_H

#include "runtime/openusd/abi.h"

/* Starts the recorder, and returns false if the environment asks for no recording. It comes before those below. */
bool lapse_usd_events_start(void);

/* Events with static keys. */
void lapse_usd_record_scope(const struct usd_key *key, uint32_t category, uint64_t start_ticks, uint64_t end_ticks);
void lapse_usd_record_static(const struct usd_event *event);

/* A begin, end, marker, delta or value that happens now. */
void lapse_usd_record_named(enum usd_event_type type, const char *name, uint32_t category, double amount);

/* Python's calls, when the program has asked OpenUSD to trace them. A return gives false if no call was open. */
void lapse_usd_record_call(const char *name);
bool lapse_usd_record_return(void);

#endif
