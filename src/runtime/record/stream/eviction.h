/* Keeps a ring's folder bounded while processes come and go: each new stream removes the files of ended processes,
 * past a fixed number. Those that ended in good order go first, and then those that had no scope open, so that a crash
 * outlasts both. The run file counts their events as overwritten. A stream that lies in the run file is evicted by
 * freeing its blocks, for later ones there to reuse. */
#ifndef LAPSE_RECORD_STREAM_EVICTION_H
#define LAPSE_RECORD_STREAM_EVICTION_H

#include "runtime/record/stream/file.h"

/* Lets others evict a ring's new file once its process has ended, and evicts theirs. Needs the recorder's lock. */
void lapse_eviction_join(struct lapse_stream_file *file, struct lapse_destination *destination);

#endif
