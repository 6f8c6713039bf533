/* The user's buffer, which is at all times a readable trace: a status block, then slots of one block each.
 * Events go round the slots. Definitions take the next slot when they need one, and keep it. */
#ifndef LAPSE_EMBEDDED_BUFFER_H
#define LAPSE_EMBEDDED_BUFFER_H

#include "format/encode.h"
#include "runtime/embedded/recorder.h"

enum { LAPSE_STATUS_BLOCK_BYTES = sizeof(struct lapse_block) + sizeof(struct lapse_status) };

/* A checkpoint copies from the block before it, so events keep two slots. */
enum { LAPSE_MIN_EVENT_SLOTS = 2 };

void lapse_buffer_open(void);

/* Starts an entry of at most `bytes`, which must fit an empty block: write its values, then close it. Returns false
 * if definitions have taken all the slots that they may. */
bool lapse_buffer_open_entry(enum lapse_entry_type type, size_t bytes);
void lapse_buffer_close_entry(void);

/* These write to the entry that is open, or else to `events`. */
void lapse_buffer_put_number(uint64_t number);
void lapse_buffer_put_word(uint32_t number); /* the same, with a shorter call on a 32-bit processor */
void lapse_buffer_put_bytes(const void *bytes, size_t count);
void lapse_buffer_put_text(const char *text, size_t bytes);
void lapse_buffer_put_code(enum lapse_record_kind code);

/* Makes `events` an empty live block that follows the current one, which stays intact until the next call. */
void lapse_buffer_take_events(void);

/* Seals `events`, and gives it to the port after whatever else the reader needs. */
void lapse_buffer_send_events(void);

/* Gives the port every definition again. */
void lapse_buffer_send_definitions(void);

/* Makes what has been written, and the count of what has been dropped, visible in a dump. */
void lapse_buffer_commit(void);

#endif
