/* A few slots, which one thread asks to have filled and another fills, oldest first. */
#include "tool/read/native/prefetch.h"

#include <pthread.h>
#include <signal.h>

enum { SLOTS = 8, WORTHWHILE_BYTES = 32 << 10 };

enum slot_state { SLOT_FREE, SLOT_WANTED, SLOT_LOADING, SLOT_LOADED };

struct slot {
    enum slot_state state;
    uint64_t order;
    const struct block *block;
    struct buffer content; /* the worker's while it is loading */
    enum load_result result;
};

struct prefetcher {
    pthread_mutex_t lock; /* guards the slots and `is_stopping` */
    pthread_cond_t changed;
    pthread_t worker;
    bool has_worker;
    bool is_stopping;
    uint64_t requests;
    struct slot slots[SLOTS];
    struct loader loader; /* the caller's */
};

struct prefetcher *prefetcher_new(void)
{
    struct prefetcher *prefetcher = g_new0(struct prefetcher, 1);
    pthread_mutex_init(&prefetcher->lock, NULL);
    pthread_cond_init(&prefetcher->changed, NULL);
    return prefetcher;
}

void prefetcher_free(struct prefetcher *prefetcher)
{
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->is_stopping = true;
    pthread_cond_broadcast(&prefetcher->changed);
    pthread_mutex_unlock(&prefetcher->lock);
    if (prefetcher->has_worker)
        pthread_join(prefetcher->worker, NULL);
    for (size_t i = 0; i < SLOTS; i++)
        buffer_clear(&prefetcher->slots[i].content);
    loader_clear(&prefetcher->loader);
    pthread_cond_destroy(&prefetcher->changed);
    pthread_mutex_destroy(&prefetcher->lock);
    g_free(prefetcher);
}

static struct slot *oldest_in(struct prefetcher *prefetcher, enum slot_state state)
{
    struct slot *oldest = NULL;
    for (struct slot *slot = prefetcher->slots; slot < prefetcher->slots + SLOTS; slot++)
        if (slot->state == state && (!oldest || slot->order < oldest->order))
            oldest = slot;
    return oldest;
}

static struct slot *slot_of(struct prefetcher *prefetcher, const struct block *block)
{
    for (struct slot *slot = prefetcher->slots; slot < prefetcher->slots + SLOTS; slot++)
        if (slot->state != SLOT_FREE && slot->block == block)
            return slot;
    return NULL;
}

static void *work(void *context)
{
    struct prefetcher *prefetcher = context;
    struct loader loader = { 0 };
    pthread_mutex_lock(&prefetcher->lock);
    while (!prefetcher->is_stopping) {
        struct slot *slot = oldest_in(prefetcher, SLOT_WANTED);
        if (!slot) {
            pthread_cond_wait(&prefetcher->changed, &prefetcher->lock);
            continue;
        }
        slot->state = SLOT_LOADING;
        pthread_mutex_unlock(&prefetcher->lock);
        slot->result = block_load(&loader, slot->block, &slot->content, NULL);
        pthread_mutex_lock(&prefetcher->lock);
        slot->state = SLOT_LOADED;
        pthread_cond_broadcast(&prefetcher->changed);
    }
    pthread_mutex_unlock(&prefetcher->lock);
    loader_clear(&loader);
    return NULL;
}

/* The reader may be a guest in someone's program, so the worker takes none of its signals. */
static void start_worker(struct prefetcher *prefetcher)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    prefetcher->has_worker = pthread_create(&prefetcher->worker, NULL, work, prefetcher) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void prefetcher_expect(struct prefetcher *prefetcher, const struct block *block)
{
    if (block->header.length < WORTHWHILE_BYTES)
        return;
    if (!prefetcher->requests++)
        start_worker(prefetcher);
    pthread_mutex_lock(&prefetcher->lock);
    struct slot *slot = slot_of(prefetcher, block) ? NULL : oldest_in(prefetcher, SLOT_FREE);
    if (slot) {
        slot->state = SLOT_WANTED;
        slot->order = prefetcher->requests;
        slot->block = block;
        pthread_cond_broadcast(&prefetcher->changed);
    }
    pthread_mutex_unlock(&prefetcher->lock);
}

enum load_result prefetcher_take(struct prefetcher *prefetcher, const struct block *block, struct buffer *content,
                                 GError **error)
{
    pthread_mutex_lock(&prefetcher->lock);
    struct slot *slot = slot_of(prefetcher, block);
    while (slot && slot->state == SLOT_LOADING)
        pthread_cond_wait(&prefetcher->changed, &prefetcher->lock);
    bool is_ready = slot && slot->state == SLOT_LOADED && slot->result == LOAD_SOUND;
    if (is_ready) {
        struct buffer spare = *content;
        *content = slot->content;
        slot->content = spare;
    }
    if (slot)
        slot->state = SLOT_FREE;
    pthread_mutex_unlock(&prefetcher->lock);
    /* What the worker could not load is tried again here, for the sake of the message. */
    return is_ready ? LOAD_SOUND : block_load(&prefetcher->loader, block, content, error);
}
