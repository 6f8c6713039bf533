/* An ended life is kept until the end of the next poll, so that neither its start nor a checkpoint can open it again.
 * After a gap in any lane, an open life may have lost its end. It is doubted until something later restates it. */
#include "tool/read/native/follow/lives.h"

#include <malloc.h>

/* A program that never ends its ranges must not fill the memory. */
enum { MOST_LIVES = 1 << 20 };

static struct life *find_or_add(struct followed_source *source, uint64_t id)
{
    struct life *life = id_table_find(&source->lives, id);
    if (!life && source->lives.count < MOST_LIVES) {
        life = id_table_add(&source->lives, id, sizeof *life);
        life->open_ns = INT64_MIN;
    }
    if (life)
        life->poll = source->polls;
    return life;
}

struct life *lives_start(struct followed_source *source, uint64_t id, struct followed_call call,
                         const struct life_origin *origin, int64_t open_ns)
{
    struct life *life = find_or_add(source, id);
    if (!life)
        return NULL;
    life->open_ns = MAX(life->open_ns, open_ns);
    if (life->origin)
        return NULL;
    life->call = call;
    life->origin = origin;
    return life->has_ended ? life : NULL;
}

struct life *lives_end(struct followed_source *source, uint64_t id, int64_t end_ns)
{
    struct life *life = find_or_add(source, id);
    if (!life || life->has_ended)
        return NULL;
    life->end_ns = end_ns;
    life->has_ended = true;
    return life->origin ? life : NULL;
}

void lives_take_back(struct followed_source *source, uint64_t id)
{
    struct life *life = id_table_find(&source->lives, id);
    if (life)
        id_table_remove(&source->lives, life);
}

void lives_confirm(struct followed_source *source, uint64_t id, int64_t open_ns)
{
    struct life *life = find_or_add(source, id);
    if (life)
        life->open_ns = MAX(life->open_ns, open_ns);
}

void lives_confirm_list(struct followed_source *source, const struct lapse_record *record)
{
    int64_t time_ns = timebase_clamped_ns(&source->stream->timebase, record->values[0].number);
    const uint8_t *ids = (const uint8_t *)record->values[1].text;
    for (struct lapse_cursor in = { .at = ids, .end = ids + record->values[1].number }; in.at < in.end;)
        lives_confirm(source, lapse_get_number(&in), time_ns);
    source->listed_ns = MAX(source->listed_ns, time_ns);
}

static bool is_over(const struct followed_source *source, const struct life *life)
{
    if (life->has_ended || !life->origin)
        return life->poll < source->polls;
    return life->call.is_doubtful && life->open_ns < MAX(source->listed_ns, life->origin->restated_ns);
}

void lives_sweep(struct followed_source *source)
{
    for (size_t i = 0; source->lives.count && i < source->lives.bucket_count; i++) {
        for (struct id_entry *entry = source->lives.buckets[i], *next; entry; entry = next) {
            struct life *life = (struct life *)entry;
            next = entry->next;
            life->call.is_doubtful = life->open_ns < source->skipped_until_ns;
            if (is_over(source, life))
                id_table_remove(&source->lives, life);
        }
    }
    /* One late poll may take in a whole ring's lives. Their buckets would slow every later one, and their memory stay.
     */
    if (id_table_shrink(&source->lives)) {
#ifdef __GLIBC__
        malloc_trim(0);
#endif
    }
}

void lives_visit_open(struct followed_source *source, follow_open_callback *visit, void *context)
{
    for (size_t i = 0; source->lives.count && i < source->lives.bucket_count; i++) {
        for (struct id_entry *entry = source->lives.buckets[i]; entry; entry = entry->next) {
            struct life *life = (struct life *)entry;
            if (life->origin && !life->has_ended)
                visit(context, life->origin->thread, &life->call,
                      life->call.is_doubtful ? life->open_ns : MAX(life->open_ns, source->now_ns));
        }
    }
}
