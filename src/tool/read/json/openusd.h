/* OpenUSD's "libTraceData", which holds its counters as they were recorded: deltas and values, each on its thread.
 *
 *     {"threadEvents": [{"thread": "Main Thread", "events": [{"key", "type", "ts", "value"}, ...]}, ...]}
 *
 * Its "Data" events are passed over, since the scopes in "traceEvents" have the same arguments. */
#ifndef LAPSE_READ_JSON_OPENUSD_H
#define LAPSE_READ_JSON_OPENUSD_H

#include "tool/read/import/import.h"
#include "tool/read/json/tokens.h"

/* Starts as zeros. */
struct openusd_data {
    int key;
    const struct interned *thread;
    GArray *pending; /* the records that came before their thread's name, or NULL */
    struct imported_record record;
    struct interned *name;
    bool is_counter;
    bool has_time;
    bool has_value;
};

/* `level` is 0 for the brackets of "libTraceData" itself. */
void openusd_read(struct openusd_data *data, struct import *import, const struct json_token *token, unsigned level);
/* Call it at the end of the file too, which may be cut. */
void openusd_end_thread(struct openusd_data *data, struct import *import);

#endif
