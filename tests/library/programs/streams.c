/* Reads Arrow streams as a consumer does, in each order and with each early end that the interface allows. */
#include "scenario.h"

#include <lapse/report_arrow.h>

#include <errno.h>
#include <inttypes.h>

#define TABLE(...) (&(struct lapse_report_table)LAPSE_REPORT_TABLE(__VA_ARGS__))
#define OPTIONS(...) (&(struct lapse_report_options)LAPSE_REPORT_OPTIONS(__VA_ARGS__))
#define CONDITIONS(...) ((const struct lapse_report_condition[]){ __VA_ARGS__, { 0 } })
#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static struct lapse_report *report;

/* A scenario whose first argument is a trace, which is open as `report`. */
#define WITH_TRACE(name)                                               \
    static void with_trace_##name(void);                               \
    SCENARIO(name)                                                     \
    {                                                                  \
        CHECK(lapse_report_open(&report, LIST(arguments[0]), 1) == 0); \
        with_trace_##name();                                           \
        lapse_report_close(report);                                    \
    }                                                                  \
    static void with_trace_##name(void)

static struct ArrowArrayStream open_stream(const struct lapse_report_options *options,
                                           const struct lapse_report_table *table)
{
    struct ArrowArrayStream stream;
    CHECK(lapse_report_stream(report, options, table, &stream) == 0);
    return stream;
}

static bool next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    CHECK(stream->get_next(stream, batch) == 0);
    return batch->release;
}

static bool bit_at(const void *bits, int64_t index)
{
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

/* As JSON, with a text in hexadecimal. Returns whether it is null. */
static bool print_cell(char format, const struct ArrowArray *column, int64_t row)
{
    bool is_null = format == 'n' || (column->buffers[0] && !bit_at(column->buffers[0], row));
    if (is_null) {
        printf("null");
    } else if (format == 'u') {
        const int32_t *offsets = column->buffers[1];
        putchar('"');
        for (int32_t at = offsets[row]; at < offsets[row + 1]; at++)
            printf("%02x", ((const uint8_t *)column->buffers[2])[at]);
        putchar('"');
    } else if (format == 'g') {
        printf("%.17g", ((const double *)column->buffers[1])[row]);
    } else {
        printf("%" PRId64,
               format == 'b' ? bit_at(column->buffers[1], row) : ((const int64_t *)column->buffers[1])[row]);
    }
    return is_null;
}

static void print_stream(const char *title, struct ArrowArrayStream stream, int64_t most_rows)
{
    struct ArrowSchema schema;
    CHECK(stream.get_schema(&stream, &schema) == 0);
    printf("[\"%s\", [", title);
    for (int64_t i = 0; i < schema.n_children; i++)
        printf("%s\"%s\"", i ? ", " : "", schema.children[i]->name);
    printf("]");
    for (struct ArrowArray batch; next(&stream, &batch); batch.release(&batch)) {
        CHECK(batch.length > 0 && batch.length <= most_rows && batch.n_children == schema.n_children);
        int64_t nulls = 0;
        for (int64_t row = 0; row < batch.length; row++) {
            for (int64_t i = 0; i < batch.n_children; i++) {
                printf(i ? ", " : ", [");
                nulls += print_cell(*schema.children[i]->format, batch.children[i], row);
            }
            printf("]");
        }
        for (int64_t i = 0; i < batch.n_children; i++)
            nulls -= batch.children[i]->null_count;
        CHECK(nulls == 0);
    }
    printf("]\n");
    stream.release(&stream);
    schema.release(&schema);
}

/* The other arguments are the rows of a batch, and any pattern for --inside. */
WITH_TRACE(tables)
{
    int64_t rows = number_argument(1);
    const char *const *inside = arguments[2] ? LIST(arguments[2]) : NULL;
    const char *name;
    for (size_t i = 0; (name = lapse_report_table_name(i)); i++)
        print_stream(name, open_stream(OPTIONS(.inside = inside), TABLE(.name = name, .batch_rows = (uint64_t)rows)),
                     rows);
}

/* The other arguments are a table, its columns with commas between, any pattern for --inside, and conditions. Each of
 * those is a column and either "=" and a pattern, or two bounds. The stream fails if it reads a damaged block. */
WITH_TRACE(conditions)
{
    enum { MOST = 32 };
    const char *columns[MOST] = { strtok(arguments[2], ",") }, *patterns[MOST][2] = { 0 };
    for (size_t i = 1; (columns[i] = strtok(NULL, ",")); i++)
        continue;
    struct lapse_report_condition conditions[MOST] = { 0 };
    char **words = arguments + 4;
    for (size_t i = 0; *words; i++, words += 3) {
        patterns[i][0] = words[2];
        conditions[i] = (struct lapse_report_condition){ words[0], *words[1] == '=' ? patterns[i] : NULL,
                                                         strtoll(words[1], NULL, 10), strtoll(words[2], NULL, 10) };
    }
    struct ArrowArrayStream stream = open_stream(OPTIONS(.inside = *arguments[3] ? LIST(arguments[3]) : NULL),
                                                 TABLE(.name = arguments[1], .columns = columns, .batch_rows = 5,
                                                       .flags = LAPSE_REPORT_REFUSE_DAMAGE, .conditions = conditions));
    memset(conditions, 0, sizeof conditions);
    memset(patterns, 0, sizeof patterns);
    print_stream("rows", stream, 5);
}

WITH_TRACE(views)
{
    for (char **view = arguments + 1; *view; view++)
        print_stream(*view, open_stream(OPTIONS(.view = *view), TABLE(.batch_rows = 3)), 3);
}

static struct ArrowArrayStream open_durations(void)
{
    return open_stream(NULL, TABLE(.name = "scopes", .columns = LIST("duration_ns", "name"), .batch_rows = 100));
}

/* Of the first column. It releases the batch. */
static int64_t sum_of(struct ArrowArray *batch)
{
    int64_t sum = 0;
    for (int64_t row = 0; row < batch->length; row++)
        sum += ((const int64_t *)batch->children[0]->buffers[1])[row];
    batch->release(batch);
    return sum;
}

static int64_t sum_rest(struct ArrowArrayStream *stream)
{
    int64_t sum = 0;
    struct ArrowArray batch;
    while (next(stream, &batch))
        sum += sum_of(&batch);
    CHECK(!next(stream, &batch));
    stream->release(stream);
    CHECK(!stream->release);
    return sum;
}

WITH_TRACE(release_early)
{
    for (int batches = 0; batches < 6; batches++) {
        struct ArrowArrayStream stream = open_durations();
        struct ArrowArray batch;
        for (int i = 0; i < batches && next(&stream, &batch); i++)
            sum_of(&batch);
        stream.release(&stream);
    }
    struct ArrowArrayStream view = open_stream(NULL, NULL);
    view.release(&view);
    struct ArrowArrayStream whole = open_durations();
    printf("%" PRId64 "\n", sum_rest(&whole));
}

/* The report goes first, then the stream, then the batch, and last a column that was moved out of it. */
WITH_TRACE(outlive)
{
    char *name = strdup("step");
    struct ArrowArrayStream stream =
        open_stream(OPTIONS(.names = LIST(name)), TABLE(.name = "scopes", .columns = LIST("name"), .batch_rows = 2));
    free(name);
    lapse_report_close(report);
    report = NULL;
    struct ArrowArray batch;
    CHECK(next(&stream, &batch));
    stream.release(&stream);
    struct ArrowArray column = *batch.children[0];
    batch.children[0]->release = NULL;
    batch.release(&batch);
    printf("%.*s\n", ((const int32_t *)column.buffers[1])[2], (const char *)column.buffers[2]);
    column.release(&column);
}

static void *sum_in_thread(void *sum)
{
    struct ArrowArrayStream stream = open_durations();
    *(int64_t *)sum = sum_rest(&stream);
    return NULL;
}

WITH_TRACE(interleave)
{
    struct ArrowArrayStream first = open_durations(), second = open_durations();
    struct ArrowArray batch;
    int64_t sums[4] = { 0 };
    CHECK(next(&first, &batch));
    sums[0] = sum_of(&batch);
    CHECK(next(&second, &batch));
    sums[1] = sum_of(&batch);
    CHECK(lapse_report_write(report, OPTIONS(.view = "marks", .format = "csv"), stderr) == 0);
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        threads[i] = start_thread(sum_in_thread, &sums[2 + i]);
    sums[0] += sum_rest(&first);
    sums[1] += sum_rest(&second);
    for (int i = 0; i < 2; i++)
        join_thread(threads[i]);
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", sums[0], sums[1], sums[2], sums[3]);
}

WITH_TRACE(replace)
{
    CHECK(rename(arguments[1], arguments[0]) == 0);
    struct ArrowArrayStream stream = open_durations();
    printf("%" PRId64 "\n", sum_rest(&stream));
}

WITH_TRACE(damaged)
{
    struct ArrowArrayStream stream =
        open_stream(NULL, TABLE(.name = "scopes", .batch_rows = 100, .flags = LAPSE_REPORT_REFUSE_DAMAGE));
    struct ArrowArray batch;
    int64_t rows = 0;
    int result;
    for (; (result = stream.get_next(&stream, &batch)) == 0 && batch.release; batch.release(&batch))
        rows += batch.length;
    CHECK(result == EIO && stream.get_next(&stream, &batch) == EIO);
    printf("%" PRId64 " %s\n", rows, stream.get_last_error(&stream));
    stream.release(&stream);
}

static void refuse(const struct lapse_report_options *options, const struct lapse_report_table *table)
{
    struct ArrowArrayStream stream;
    CHECK(lapse_report_stream(report, options, table, &stream) == -EINVAL && !stream.release);
    puts(lapse_report_error());
}

WITH_TRACE(mistakes)
{
    refuse(NULL, TABLE(.name = "scope"));
    refuse(NULL, TABLE(.name = "marks", .columns = LIST("name", "colour")));
    refuse(NULL, TABLE(.columns = LIST("name", "name")));
    refuse(NULL, TABLE(.name = "marks", .trace_number = 1 << 23));
    refuse(NULL, TABLE(.name = "marks", .flags = 2));
    refuse(NULL, &(struct lapse_report_table){ 0 });
    refuse(OPTIONS(.view = "trees"), NULL);
    refuse(OPTIONS(.where = LIST("rows")), TABLE(.name = "marks"));
    refuse(NULL, TABLE(.name = "marks", .conditions = CONDITIONS({ .column = "when" })));
    refuse(NULL, TABLE(.name = "marks", .conditions = CONDITIONS({ .column = "time_ns" }, { .column = "id" })));
    refuse(NULL, TABLE(.name = "marks", .conditions = CONDITIONS({ .column = "line", .patterns = LIST("1") })));
    refuse(NULL, TABLE(.conditions = CONDITIONS({ .column = "count" })));
    struct ArrowSchema schema;
    CHECK(lapse_report_table_schema(NULL, &schema) == -EINVAL);
    CHECK(lapse_report_table_schema(TABLE(.name = "marks", .columns = LIST("none")), &schema) == -EINVAL);
}

static int print_warning(void *context, const char *warning)
{
    (void)context;
    return puts(warning) < 0;
}

WITH_TRACE(warnings)
{
    CHECK(lapse_report_visit_warnings(report, OPTIONS(.names = LIST(arguments[1])), print_warning, NULL) == 0);
}

WITH_TRACE(page)
{
    CHECK(lapse_report_write_page(report, OPTIONS(.names = LIST(arguments[1])), 0, stdout) == 0);
}
