/* Each slot is a job for the workers, and holds one large batch. */
#include "tool/read/native/decode/read_ahead.h"

#include "tool/read/native/storage/workers.h"

enum {
    SLOTS = 16,
    LARGE_BATCH_BYTES = 1 << 20, /* holds a recorder's usual block, if that is mostly scopes */
    SMALL_BATCH_BYTES = 16 << 10,
    LEAST_BLOCK_BYTES = 12 << 10, /* below this, a hand-over costs more than it saves */
};

struct decode_job {
    struct block_job job;
    const struct block *block; /* NULL if the slot is free */
    struct batch batch;
    enum load_result result;
    GError *error;
};

struct read_ahead {
    struct workers *workers;
    struct loader loader;
    struct decode_job slots[SLOTS];
};

struct read_ahead *read_ahead_new(void)
{
    struct read_ahead *ahead = g_new0(struct read_ahead, 1);
    ahead->workers = workers_new();
    return ahead;
}

void read_ahead_free(struct read_ahead *ahead)
{
    workers_free(ahead->workers);
    for (size_t i = 0; i < SLOTS; i++) {
        batch_clear(&ahead->slots[i].batch);
        g_clear_error(&ahead->slots[i].error);
    }
    loader_clear(&ahead->loader);
    g_free(ahead);
}

static void decode_block(struct block_job *job, struct loader *loader)
{
    struct decode_job *slot = (struct decode_job *)job;
    slot->result = block_load(loader, slot->block, &slot->batch.content, &slot->error);
    if (slot->result == LOAD_SOUND)
        batch_decode_first(&slot->batch, slot->block->header.first_ticks);
}

static struct decode_job *slot_of(struct read_ahead *ahead, const struct block *block)
{
    for (size_t i = 0; i < SLOTS; i++)
        if (ahead->slots[i].block == block)
            return &ahead->slots[i];
    return NULL;
}

void read_ahead_expect(struct read_ahead *ahead, const struct stream *stream, const struct block *block)
{
    struct decode_job *slot = slot_of(ahead, NULL);
    if (!slot || block->header.length < LEAST_BLOCK_BYTES || slot_of(ahead, block))
        return;
    slot->job.run = decode_block;
    slot->block = block;
    slot->batch.stream = stream;
    buffer_reset(&slot->batch.items, LARGE_BATCH_BYTES);
    workers_submit(ahead->workers, &slot->job);
}

struct batch *read_ahead_take(struct read_ahead *ahead, const struct stream *stream, const struct block *block,
                              GError **error)
{
    struct decode_job here = { .block = block, .batch.stream = stream };
    struct decode_job *slot = slot_of(ahead, block);
    if (slot) {
        workers_wait(ahead->workers, &slot->job);
    } else {
        slot = &here;
        buffer_reset(&here.batch.items, MIN(SMALL_BATCH_BYTES, 1024 + 8 * (size_t)block->header.length));
        decode_block(&here.job, &ahead->loader);
    }
    struct batch *batch = slot == &here ? g_memdup2(&here.batch, sizeof here.batch) : &slot->batch;
    if (slot->result == LOAD_SOUND)
        return batch;
    if (slot->error)
        g_propagate_error(error, g_steal_pointer(&slot->error));
    read_ahead_give_back(ahead, batch);
    return NULL;
}

void read_ahead_give_back(struct read_ahead *ahead, struct batch *batch)
{
    for (size_t i = 0; i < SLOTS; i++) {
        if (batch == &ahead->slots[i].batch) {
            ahead->slots[i].block = NULL;
            return;
        }
    }
    batch_clear(batch);
    g_free(batch);
}
