/* Writes a stream's entries into live blocks, each larger than the last. All of this needs the recorder's lock. */
#ifndef LAPSE_RECORD_STREAM_DEFINITIONS_H
#define LAPSE_RECORD_STREAM_DEFINITIONS_H

#include "format/encode.h"
#include "runtime/os/clock.h"
#include "runtime/record/stream/file.h"

struct lapse_entry_writer {
    struct lapse_stream_file *file;
    struct lapse_block *block; /* the one being filled, or NULL */
    uint32_t block_bytes;
    uint64_t block_count;
    const struct lapse_definition *last_defined;
    atomic_bool is_behind; /* some definition has found no room. Needs no lock */

    uint64_t first_ticks;
    uint64_t sync_ticks; /* when the next clock sync is due */
    bool has_clock_stepped;
};

/* Writes all that a new stream says before its first event. `first` was taken before its file was made. */
void lapse_entries_introduce(struct lapse_entry_writer *entries, const struct lapse_destination *destination,
                             struct lapse_os_clock_sync first);

bool lapse_entries_add(struct lapse_entry_writer *entries, enum lapse_entry_type type,
                       const struct lapse_wire_value *values, size_t count);

/* Makes room for an entry with that much text, so that adding it needs no write. It releases the lock if it writes. */
void lapse_entries_reserve(struct lapse_entry_writer *entries, size_t text_bytes);

/* Writes the domains, labels and categories that the stream lacks. Those that find no room wait for the next call. */
void lapse_entries_define_names(struct lapse_entry_writer *entries);

/* Adds a clock sync. The next is due when the stream is twice as old, so a killed program's times stay as exact. */
void lapse_entries_sync_clock(struct lapse_entry_writer *entries);

/* Gives the current block its checksum, which holds until the next entry. */
void lapse_entries_checksum(struct lapse_entry_writer *entries);

void lapse_entries_close(struct lapse_entry_writer *entries);

#endif
