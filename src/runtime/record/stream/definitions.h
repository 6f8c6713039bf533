/* Writes a stream's entries into live blocks, each larger than the last. All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_STREAM_DEFINITIONS_H
#define LAPSE_RECORD_STREAM_DEFINITIONS_H

#include "format/encode.h"
#include "runtime/record/stream/file.h"
#include "runtime/record/stream/timeline.h"

struct lapse_entry_writer {
    struct lapse_stream_file *file;
    struct lapse_block *block; /* the one being filled, or NULL */
    uint32_t block_bytes;
    uint64_t block_count;
    const struct lapse_definition *last_defined;
    atomic_bool is_behind; /* some definition has found no room. Needs no lock */

    struct lapse_timeline timeline;
    uint64_t synced_ticks; /* of the last clock sync that was written */
};

/* Writes all that a new stream says before its first event, and returns whether it could. The timeline was started
 * before the file was made. */
bool lapse_entries_introduce(struct lapse_entry_writer *entries, const struct lapse_destination *destination);

bool lapse_entries_add(struct lapse_entry_writer *entries, enum lapse_entry_type type,
                       const struct lapse_wire_value *values, size_t count);

/* Makes room for an entry with that much text, so that adding it needs no write. It releases the lock if it writes. */
void lapse_entries_reserve(struct lapse_entry_writer *entries, size_t text_bytes);

/* Writes the domains, labels and categories that the stream lacks. Those that find no room wait for the next call. */
void lapse_entries_define_names(struct lapse_entry_writer *entries);

/* Calls lapse_timeline_check(). It adds a clock sync on either side of a jump, and whenever the stream has doubled in
 * age, so that a killed program's times stay as exact. */
void lapse_entries_check_clock(struct lapse_entry_writer *entries, uint64_t least_ticks);

/* The same, and adds a clock sync in any case. */
void lapse_entries_sync_clock(struct lapse_entry_writer *entries);

/* Says that the recording has stopped in good order, and gives the block a checksum that holds until the next entry. */
void lapse_entries_finish(struct lapse_entry_writer *entries);

void lapse_entries_close(struct lapse_entry_writer *entries);

#endif
