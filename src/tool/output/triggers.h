/* Says why a snapshot was saved. */
#ifndef LAPSE_OUTPUT_TRIGGERS_H
#define LAPSE_OUTPUT_TRIGGERS_H

#include "tool/output/report.h"
#include "tool/read/native/catalog/trigger.h"

/* Such as "'request' had been open for 203 ms on worker (pid 12, tid 14)". The text is raw. */
void append_trigger(GString *out, const struct trigger *trigger);

void append_trigger_entry(GByteArray *entries, const struct trigger *trigger);

/* Lines for people, if the trace has triggers. */
void report_trigger_lines(struct report *report);
/* The part "triggers" of a JSON report. */
void report_trigger_json(struct report *report);

#endif
