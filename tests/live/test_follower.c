/* The follower tells each call once, and counts exactly what it skips. This process is also the one that records. */
#include "format/block.h"
#include "tool/read/native/follow/follower.h"
#include "tool/read/native/follow/tail.h"

#include <lapse/lapse.h>
#include <lapse/recording.h>

#include <fcntl.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <unistd.h>

#include <cmocka.h>

enum { THREADS = 3, ROUNDS = 40000, EVENTS_A_ROUND = 4 };

struct tally {
    char *folder;
    char *trace;
    struct model *model;
    struct follow_visitor visitor;
    struct follower *follower;
    uint64_t ends[FOLLOWED_MARK + 1];
    uint64_t misplaced; /* "inner" scopes that were not inside "outer" */
    uint64_t open;
};

static const char *text_of(const struct tally *tally, const struct followed_call *call)
{
    return model_name(tally->model, call->name)->text;
}

static void count_end(void *context, struct followed_thread *thread, struct followed_call *call, int64_t end_ns)
{
    struct tally *tally = context;
    tally->ends[call->kind] += end_ns >= call->start_ns;
    if (g_str_equal(text_of(tally, call), "inner"))
        tally->misplaced += thread->depth != 2 || !g_str_equal(text_of(tally, thread->calls), "outer");
}

static void count_open(void *tally, G_GNUC_UNUSED const struct followed_thread *thread, struct followed_call *call,
                       G_GNUC_UNUSED int64_t until_ns)
{
    ((struct tally *)tally)->open += !call->is_doubtful;
}

static uint64_t open_calls(struct tally *tally)
{
    tally->open = 0;
    follower_visit_open(tally->follower, count_open, tally);
    return tally->open;
}

static int set_up(void **state)
{
    struct tally *tally = *state = g_new0(struct tally, 1);
    tally->folder = g_dir_make_tmp("lapse-XXXXXX", NULL);
    tally->trace = g_build_filename(tally->folder, "trace.lapse", NULL);
    tally->model = model_new();
    tally->visitor = (struct follow_visitor){ .context = tally, .end = count_end };
    tally->follower = follower_new(tally->trace, tally->model, &tally->visitor,
                                   (struct follow_options){ .rank = -1, .most_wait_ns = 1 });
    return 0;
}

static void remove_all(const char *path)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *member = g_build_filename(path, name, NULL);
        g_remove(member);
    }
    g_remove(path);
}

static int tear_down(void **state)
{
    struct tally *tally = *state;
    lapse_recording_stop();
    follower_free(tally->follower);
    model_free(tally->model);
    remove_all(tally->trace);
    remove_all(tally->folder);
    g_free(tally->trace);
    g_free(tally->folder);
    g_free(tally);
    return 0;
}

static void start(const struct tally *tally, uint64_t ring_bytes)
{
    assert_int_equal(
        lapse_recording_start(tally->trace, &(struct lapse_options)LAPSE_OPTIONS(.ring_bytes = ring_bytes)), 0);
}

static void *record_rounds(void *running)
{
    for (int i = 0; i < ROUNDS; i++) {
        lapse_range range = lapse_range_start(LAPSE_GLOBAL, "range");
        lapse_push(LAPSE_GLOBAL, "outer");
        lapse_push(LAPSE_GLOBAL, "inner");
        lapse_mark(LAPSE_GLOBAL, "mark");
        lapse_pop(LAPSE_GLOBAL);
        lapse_pop(LAPSE_GLOBAL);
        lapse_range_end(range);
    }
    --*(atomic_int *)running;
    return NULL;
}

/* Nothing comes between these calls' begins and ends, so the recorder takes them back. */
static void *record_brief_calls(void *running)
{
    for (int i = 0; i < 4 * ROUNDS; i++) {
        lapse_range range = lapse_range_start(LAPSE_GLOBAL, "range");
        for (int level = 0; level < i % 4; level++)
            lapse_push(LAPSE_GLOBAL, "brief");
        for (int level = 0; level < i % 4; level++)
            lapse_pop(LAPSE_GLOBAL);
        lapse_range_end(range);
    }
    --*(atomic_int *)running;
    return NULL;
}

static const struct follow_status *poll_while_threads_record(struct tally *tally, void *(*record)(void *running))
{
    pthread_t threads[THREADS];
    atomic_int running = THREADS;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, record, &running), 0);
    while (running)
        follower_poll(tally->follower);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return follower_poll(tally->follower);
}

static void growing_file_is_read_whole(void **state)
{
    struct tally *tally = *state;
    start(tally, 0);
    const struct follow_status *status = poll_while_threads_record(tally, record_rounds);
    assert_int_equal(status->skipped_events, 0);
    assert_int_equal(status->read_events, THREADS * ROUNDS * EVENTS_A_ROUND);
    assert_int_equal(tally->ends[FOLLOWED_SCOPE], 2 * THREADS * ROUNDS);
    assert_int_equal(tally->ends[FOLLOWED_RANGE], THREADS * ROUNDS);
    assert_int_equal(tally->ends[FOLLOWED_MARK], THREADS * ROUNDS);
    assert_int_equal(tally->misplaced, 0);
    assert_int_equal(open_calls(tally), 0);
}

static void small_ring_is_read_or_counted(void **state)
{
    struct tally *tally = *state;
    start(tally, 64 << 10);
    atomic_int running = 1;
    record_rounds(&running);
    const struct follow_status *status = poll_while_threads_record(tally, record_rounds);
    assert_true(status->skipped_events > ROUNDS && status->read_events > 0);
    assert_int_equal(status->read_events + status->skipped_events, (THREADS + 1) * ROUNDS * EVENTS_A_ROUND);
    assert_int_equal(tally->misplaced, 0);
    assert_int_equal(open_calls(tally), 0);
}

static void ring_that_is_polled_in_time_skips_nothing_over_many_laps(void **state)
{
    struct tally *tally = *state;
    start(tally, 16 << 10);
    lapse_push(LAPSE_GLOBAL, "outer");
    for (uint64_t i = 1; i <= 20000; i++) {
        lapse_push(LAPSE_GLOBAL, "inner");
        lapse_range range = lapse_range_start(LAPSE_GLOBAL, "range");
        if (i % 97 == 0) {
            assert_int_equal(follower_poll(tally->follower)->skipped_events, 0);
            assert_int_equal(tally->ends[FOLLOWED_SCOPE], i - 1);
            assert_int_equal(tally->ends[FOLLOWED_RANGE], i - 1);
            assert_int_equal(open_calls(tally), 3);
        }
        lapse_range_end(range);
        lapse_pop(LAPSE_GLOBAL);
    }
    lapse_pop(LAPSE_GLOBAL);
    assert_int_equal(tally->misplaced, 0);
}

static void scopes_that_outlast_a_gap_stay_and_the_others_go(void **state)
{
    struct tally *tally = *state;
    start(tally, 16 << 10);
    lapse_push(LAPSE_GLOBAL, "outer");
    lapse_push(LAPSE_GLOBAL, "gone");
    follower_poll(tally->follower);
    lapse_pop(LAPSE_GLOBAL);
    for (int i = 0; i < ROUNDS; i++) {
        lapse_push(LAPSE_GLOBAL, "inner");
        lapse_pop(LAPSE_GLOBAL);
    }
    assert_true(follower_poll(tally->follower)->skipped_events > 0);
    assert_int_equal(tally->misplaced, 0);
    assert_int_equal(open_calls(tally), 1);
    lapse_pop(LAPSE_GLOBAL);
}

static void one_late_poll_does_not_slow_the_later_ones(void **state)
{
    struct tally *tally = *state;
    start(tally, 0);
    lapse_range open_range = lapse_range_start(LAPSE_GLOBAL, "range");
    for (int i = 0; i < ROUNDS; i++)
        lapse_range_end(lapse_range_start(LAPSE_GLOBAL, "range"));
    int64_t wait_ns = follower_poll(tally->follower)->wait_ns;
    assert_true(follower_poll(tally->follower)->wait_ns < wait_ns / 8);
    assert_int_equal(open_calls(tally), 1);
    lapse_range_end(open_range);
}

static void start_holding(const struct tally *tally, uint64_t ring_bytes)
{
    struct lapse_options options = LAPSE_OPTIONS(.ring_bytes = ring_bytes, .min_duration_ns = UINT64_C(3600000000000));
    assert_int_equal(lapse_recording_start(tally->trace, &options), 0);
}

static void held_begins_are_open_until_they_end(void **state)
{
    struct tally *tally = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    lapse_range ranges[8];
    uint64_t depth = 0, range_count = 0;
    start_holding(tally, 64 << 10);
    for (int i = 0; i < 100000; i++) {
        int choice = g_rand_int_range(random, 0, 100);
        if (choice < 35 && depth < 8) {
            lapse_push(LAPSE_GLOBAL, choice % 2 ? "odd" : "even");
            depth++;
        } else if (choice < 70 && depth) {
            lapse_pop(LAPSE_GLOBAL);
            depth--;
        } else if (choice < 80 && range_count < G_N_ELEMENTS(ranges)) {
            ranges[range_count++] = LAPSE_RANGE_START(LAPSE_GLOBAL, .message = "range", .payload = LAPSE_VALUE(i));
        } else if (choice < 95 && range_count) {
            lapse_range_end(ranges[--range_count]);
        } else if (choice == 99) {
            lapse_mark(LAPSE_GLOBAL, "mark");
        }
        if (g_rand_int_range(random, 0, 16) == 0) {
            assert_int_equal(follower_poll(tally->follower)->skipped_events, 0);
            assert_int_equal(open_calls(tally), depth + range_count);
        }
    }
    while (depth--)
        lapse_pop(LAPSE_GLOBAL);
    assert_int_equal(tally->ends[FOLLOWED_SCOPE] + tally->ends[FOLLOWED_RANGE], 0);
}

static void begins_that_are_taken_back_while_it_reads_leave_nothing_open(void **state)
{
    struct tally *tally = *state;
    start_holding(tally, 0);
    assert_int_equal(poll_while_threads_record(tally, record_brief_calls)->skipped_events, 0);
    assert_int_equal(open_calls(tally), 0);
}

static void write_block(int descriptor, uint64_t sequence, off_t offset)
{
    struct lapse_block header = { .kind = LAPSE_BLOCK_EVENTS, .stream = 1, .sequence = sequence };
    lapse_block_seal(&header, "", 0);
    assert_int_equal(pwrite(descriptor, &header, sizeof header, offset), sizeof header);
}

static void blocks_that_appear_out_of_order_are_all_found(void **state)
{
    const struct tally *tally = *state;
    int descriptor = open(tally->trace, O_RDWR | O_CREAT, 0600);
    struct tail *tail = tail_new(tally->trace, descriptor);
    for (const char *order = "3102"; *order; order++) {
        uint64_t sequence = (uint64_t)(*order - '0');
        write_block(descriptor, sequence, (off_t)(sequence * sizeof(struct lapse_block)));
        tail_scan(tail);
        assert_int_equal(tail_next(tail->lanes->pdata[0], sequence), sequence);
    }
    assert_int_equal(g_tree_nnodes(((struct tail_lane *)tail->lanes->pdata[0])->sealed), 4);
    assert_int_equal(tail->unscanned->len, 1);
    tail_free(tail);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(growing_file_is_read_whole, set_up, tear_down),
        cmocka_unit_test_setup_teardown(small_ring_is_read_or_counted, set_up, tear_down),
        cmocka_unit_test_setup_teardown(ring_that_is_polled_in_time_skips_nothing_over_many_laps, set_up, tear_down),
        cmocka_unit_test_setup_teardown(scopes_that_outlast_a_gap_stay_and_the_others_go, set_up, tear_down),
        cmocka_unit_test_setup_teardown(one_late_poll_does_not_slow_the_later_ones, set_up, tear_down),
        cmocka_unit_test_setup_teardown(held_begins_are_open_until_they_end, set_up, tear_down),
        cmocka_unit_test_setup_teardown(begins_that_are_taken_back_while_it_reads_leave_nothing_open, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(blocks_that_appear_out_of_order_are_all_found, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
