/* The writer of samples, read back: over many segments, in a ring, and before it is closed. */
#include "tool/sample/writer.h"
#include "tool/analyze/sample_profile.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <glib/gstdio.h>

enum { FUNCTIONS = 500, RING_BYTES = 64 << 10 };

struct store {
    char *folder;
    struct sample_writer *writer;
    struct stack_frame frames[FUNCTIONS];
    char names[FUNCTIONS][16];
    int64_t added;
};

static struct store *open_store(uint64_t ring_bytes)
{
    struct store *store = g_new0(struct store, 1);
    store->folder = g_dir_make_tmp("lapse-samples-XXXXXX", NULL);
    store->writer =
        sample_writer_new(store->folder, "run", &(struct sampling_method){ "test", .period_ns = 1000 }, ring_bytes);
    for (int i = 0; i < FUNCTIONS; i++) {
        g_snprintf(store->names[i], sizeof store->names[i], "f%d", i);
        store->frames[i] = (struct stack_frame){ .function = store->names[i], .module = "app" };
    }
    return store;
}

/* Sample n runs function n modulo their number, under two callers that seldom repeat. */
static void add_samples(struct store *store, int count)
{
    for (int i = 0; i < count; i++) {
        int64_t n = store->added++;
        struct stack_frame *stack[] = { &store->frames[n % FUNCTIONS], &store->frames[n * n % 499],
                                        &store->frames[n / 7 % 491] };
        sample_writer_add(store->writer, &(struct taken_sample){ &(struct sampled_process){ .pid = 7 }, 7, "",
                                                                 (uint64_t)n * 1000, 1, stack, 3, .is_cut = false });
        if (n % 100 == 0)
            sample_writer_flush(store->writer);
    }
}

/* Checks that the folder holds the latest samples with none missing, and that the rest are counted. Returns how many.
 */
static int64_t read_back(const struct store *store)
{
    struct selection selection = { trace_open(&(const char *){ store->folder }, 1, NULL), .filter = FILTER_NONE };
    assert_non_null(selection.trace);
    struct sample_profile *profile = sample_profile_of(&selection, false, NULL);
    const struct model *model = trace_model(selection.trace);
    int64_t kept = profile->all.samples, first = store->added - kept;
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        assert_int_equal(model->problems[problem], problem == PROBLEM_OVERWRITTEN_SAMPLES ? first : 0);
    for (uint32_t id = 0; id < profile->function_count; id++) {
        int64_t rest = FUNCTIONS - 1 - g_ascii_strtoll(function_at(model->call_stacks, id)->name + 1, NULL, 10);
        assert_int_equal(profile->functions[id].self.samples,
                         (store->added + rest) / FUNCTIONS - (first + rest) / FUNCTIONS);
    }
    sample_profile_free(profile);
    trace_close(selection.trace);
    return kept;
}

/* With `removes`, it also empties the folder. */
static int64_t folder_bytes(const struct store *store, int *files, bool removes)
{
    g_autoptr(GDir) folder = g_dir_open(store->folder, 0, NULL);
    int64_t bytes = 0;
    *files = 0;
    for (const char *name; (name = g_dir_read_name(folder)); ++*files) {
        g_autofree char *path = g_build_filename(store->folder, name, NULL);
        GStatBuf status;
        assert_int_equal(g_stat(path, &status), 0);
        bytes += status.st_size;
        if (removes)
            g_unlink(path);
    }
    return bytes;
}

static void free_store(struct store *store)
{
    folder_bytes(store, &(int){ 0 }, true);
    g_rmdir(store->folder);
    g_free(store->folder);
    g_free(store);
}

static void every_sample_is_read_before_and_after_closing(G_GNUC_UNUSED void **state)
{
    struct store *store = open_store(0);
    add_samples(store, 100000);
    sample_writer_flush(store->writer);
    assert_int_equal(read_back(store), 100000);
    assert_true(sample_writer_close(store->writer, NULL));
    assert_int_equal(read_back(store), 100000);
    int files;
    folder_bytes(store, &files, false);
    assert_true(files > 1);
    free_store(store);
}

static void ring_stays_within_its_size_and_keeps_the_latest(G_GNUC_UNUSED void **state)
{
    struct store *store = open_store(RING_BYTES);
    for (int round = 0; round < 200; round++) {
        add_samples(store, 100);
        assert_in_range(folder_bytes(store, &(int){ 0 }, false), round > 150 ? RING_BYTES / 2 : 0, RING_BYTES);
    }
    assert_true(sample_writer_close(store->writer, NULL));
    assert_in_range(read_back(store), 1000, store->added - 1);
    free_store(store);
}

static void folder_that_is_gone_gives_an_error(G_GNUC_UNUSED void **state)
{
    struct store *store = open_store(0);
    assert_int_equal(g_rmdir(store->folder), 0);
    add_samples(store, 10);
    g_autoptr(GError) error = NULL;
    assert_false(sample_writer_close(store->writer, &error));
    assert_non_null(strstr(error->message, "No such file"));
    g_free(store->folder);
    g_free(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_is_read_before_and_after_closing),
        cmocka_unit_test(ring_stays_within_its_size_and_keeps_the_latest),
        cmocka_unit_test(folder_that_is_gone_gives_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
