/* Writes a stream's entries into live blocks, each larger than the last. All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_DEFINITIONS_H
#define LAPSE_RECORD_DEFINITIONS_H

#include "format/encode.h"
#include "runtime/os/clock.h"
#include "runtime/record/stream.h"

/* Writes all that a new stream says before its first event. `first` was taken before its file was made. */
void lapse_stream_introduce(struct lapse_stream *stream, struct lapse_os_sample first);

/* Writes the definitions that the stream lacks. Those that find no room are tried again by the next call. */
void lapse_stream_define_names(struct lapse_stream *stream);

/* Adds a clock sample. The next is due when the stream is twice as old, so a killed program's times stay as exact. */
void lapse_stream_sample(struct lapse_stream *stream);

bool lapse_stream_add_entry(struct lapse_stream *stream, enum lapse_entry_type type,
                            const struct lapse_wire_value *values, size_t count);

/* Gives the current block its checksum, until the next entry. */
void lapse_stream_check_definitions(struct lapse_stream *stream);

#endif
