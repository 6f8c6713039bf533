/* Keeps track of the blocks in one file that is being written, at a cost that depends on what is new and not on the
 * file's size. It knows headers alone. */
#ifndef LAPSE_READ_NATIVE_FOLLOW_TAIL_H
#define LAPSE_READ_NATIVE_FOLLOW_TAIL_H

#include "tool/read/native/storage/load.h"

/* The known blocks of one lane. Both trees are from a sequence number to a struct block. */
struct tail_lane {
    uint64_t stream;
    uint32_t number;
    GTree *live;
    GTree *sealed; /* those that have not been passed yet */
};

struct tail {
    struct file *file;
    GPtrArray *lanes;    /* of struct tail_lane. It only grows */
    GArray *definitions; /* of struct block: the live definition blocks that are new. The caller empties it */
    bool is_ring;        /* the caller sets this once it knows */
    GHashTable *lanes_by_id;
    GPtrArray *unused; /* live event blocks that belong to no lane at present */
    GArray *unscanned; /* of struct file_span: where blocks are yet to appear. The last has no end */
    struct loader loader;
};

/* Takes over `descriptor`. */
struct tail *tail_new(const char *path, int descriptor);
void tail_free(struct tail *tail);

/* Finds the blocks that were added to the file. */
void tail_scan(struct tail *tail);
/* The same, after finding which live blocks have grown or been reused. */
void tail_look(struct tail *tail);

/* The lane's latest block, as last seen; or NULL. */
const struct lapse_block *tail_latest(const struct tail_lane *lane);
/* The lowest sequence number of a known block that is at least `sequence`; or UINT64_MAX. */
uint64_t tail_next(const struct tail_lane *lane, uint64_t sequence);

/* Reads a block's content from byte `from` on, as block_load_past_length() does, and gives its header. Returns false if
 * it is not to be had: it was overwritten, or has moved since the last look. */
bool tail_load(struct tail *tail, struct tail_lane *lane, uint64_t sequence, uint32_t from, struct lapse_block *header,
               struct buffer *content, bool *is_steady);

/* Forgets the lane's sealed blocks before that one. */
void tail_pass(struct tail_lane *lane, uint64_t sequence);

#endif
