/* Finds out what each path holds, and reads the sources one after another. */
#include "tool/read/trace.h"

#include "tool/read/import/input.h"
#include "tool/read/json/document.h"
#include "tool/read/native/catalog/open.h"
#include "tool/read/native/catalog/scan.h"
#include "tool/read/native/deferred/merge.h"
#include "tool/read/native/join/join.h"
#include "tool/read/native/samples/merge.h"
#include "tool/read/native/short_calls.h"
#include "tool/read/perfetto/events.h"
#include "tool/read/perfetto/packets.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SNIFF_BYTES = 512 << 10, MOST_TRIES = 5 };

struct trace {
    struct model *model;
    struct catalog *catalog; /* all the native inputs, whose streams may continue one another's */
    struct collected_samples samples;
    GPtrArray *sources;
    guint current;
    GPtrArray *imports; /* until they become sources */
    struct spool imported_records;
    bool has_imports;
    struct memory_watch memory; /* of the opening, and then of each pass */
    size_t opening_bytes;       /* what opening took */
    uint64_t opening_problems[PROBLEM_KINDS];
};

/* A pipe can be read only once, and a trace is read out of order. */
static int copy_pipe(int input, const char *path, GError **error)
{
    int copy = scratch_open(error);
    g_autofree char *bytes = g_malloc(SNIFF_BYTES);
    for (ssize_t got; copy >= 0 && (got = read(input, bytes, SNIFF_BYTES));) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "cannot read %s: %s.", path, g_strerror(errno));
        if (got < 0 || !scratch_append(copy, bytes, (size_t)got, error)) {
            close(copy);
            copy = -1;
        }
    }
    close(input);
    return copy;
}

/* A capture may start with any bytes, so what looks like JSON or gzip is native after all if a block comes soon. */
static bool looks_foreign(int descriptor)
{
    g_autofree uint8_t *bytes = g_malloc(SNIFF_BYTES + 1);
    ssize_t got = pread(descriptor, bytes, 1, 0);
    if (got <= 0 || bytes[0] == (LAPSE_BLOCK_MAGIC & 0xFF))
        return false;
    got = MAX(pread(descriptor, bytes, SNIFF_BYTES, 0), 0);
    bytes[got] = 0;
    bool is_gzip = got >= 2 && bytes[0] == 0x1F && bytes[1] == 0x8B;
    return is_gzip || (strlen((const char *)bytes) == (size_t)got && !scan_find_header(bytes, (size_t)got));
}

/* Reads another tool's file, or says what it is. Returns false with the import's error set. */
static bool read_foreign(struct import *import, int descriptor)
{
    g_autoptr(GString) head = g_string_new(NULL);
    struct import_input input;
    bool has_head = input_open(&input, import, descriptor) && input_read(&input, head, SNIFF_BYTES);
    input_close(&input);
    if (!has_head)
        return false;
    if (packets_may_start_with(head))
        return perfetto_import(import, descriptor);
    if (json_may_start_with(head))
        return json_import(import, descriptor);
    const struct unread_format *format = unread_format_of(head, import->path);
    if (format)
        return import_fail_with_format(import, format);
    return import_fail(
        import,
        "%s is not a trace: it is neither a Lapse recording, nor Trace Event JSON, nor a Perfetto trace. "
        "Make one with: lapse record -- COMMAND",
        import->path);
}

static bool add_foreign(struct trace *trace, int descriptor, const char *path, GError **error)
{
    struct import *import = import_new(trace->model, &trace->imported_records, path);
    g_ptr_array_add(trace->imports, import);
    import->memory = trace->memory;
    uint64_t first_id = (UINT64_C(1) << 52) - ((uint64_t)trace->imports->len << 40);
    if (!read_foreign(import, descriptor) || !import_finish(import, first_id)) {
        g_propagate_error(error, g_steal_pointer(&import->error));
        return false;
    }
    trace->memory = import->memory;
    trace->has_imports = true;
    return true;
}

/* Takes over `descriptor`. What holds no block is another tool's. */
static bool add_file(struct trace *trace, int descriptor, const char *path, bool can_reopen, GError **error)
{
    int64_t blocks = 0;
    uint8_t first = 0;
    if (pread(descriptor, &first, 1, 0) == 0) {
        g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE,
                    "%s is empty.\nRecord a trace with `lapse record -- COMMAND`, or copy it again.", path);
        blocks = -1;
    } else if (!looks_foreign(descriptor)) {
        blocks = catalog_add_file(trace->catalog, path, fcntl(descriptor, F_DUPFD_CLOEXEC, 0), can_reopen, error);
    }
    if (blocks == 0 && first == (LAPSE_BLOCK_MAGIC & 0xFF) && lseek(descriptor, 0, SEEK_END) < 128) {
        g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "%s ends before its first block does.\nCopy it again.", path);
        blocks = -1;
    }
    bool is_added = blocks > 0 || (blocks == 0 && add_foreign(trace, descriptor, path, error));
    close(descriptor);
    return is_added;
}

static bool fail_to_open(const char *path, GError **error)
{
    const char *advice = errno == ENOENT ? "\nCheck the path, or record a trace with `lapse record -- COMMAND`." : "";
    g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "cannot open %s: %s.%s", path, g_strerror(errno), advice);
    return false;
}

static bool add_path(struct trace *trace, const char *path, GError **error)
{
    bool is_input = strcmp(path, "-") == 0;
    const char *name = is_input ? "standard input" : path;
    struct stat status;
    if (is_input ? fstat(STDIN_FILENO, &status) : stat(path, &status))
        return fail_to_open(name, error);
    if (S_ISDIR(status.st_mode) && !is_input)
        return catalog_add_folder(trace->catalog, path, error);
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
        g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE,
                    "%s is a device, not a trace.\nTo read a serial port, capture it to a file first.", name);
        return false;
    }
    int descriptor = is_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail_to_open(name, error);
    bool is_file = S_ISREG(status.st_mode);
    if (!is_file && (descriptor = copy_pipe(descriptor, name, error)) < 0)
        return false;
    return add_file(trace, descriptor, name, is_file && !is_input, error);
}

/* Adds the path, and notes in each of its processes that it came from there. */
static bool add_input(struct trace *trace, const char *path, uint32_t input, GError **error)
{
    guint process = trace->model->processes->len;
    guint stream = trace->catalog->streams->len;
    if (!add_path(trace, path, error))
        return false;
    for (; process < trace->model->processes->len; process++)
        model_process(trace->model, process)->input = input;
    for (; stream < trace->catalog->streams->len; stream++)
        ((struct stream *)trace->catalog->streams->pdata[stream])->identity.input = input;
    return true;
}

static void close_source(void *item)
{
    struct source *source = item;
    source->close(source);
}

/* An import that knows its wall clock keeps its place on it. Any other starts when the trace does. */
static void place_imports(struct trace *trace)
{
    struct model *model = trace->model;
    for (guint i = 0; i < trace->imports->len; i++) {
        int64_t wall_ns = import_wall_ns(trace->imports->pdata[i]);
        if (wall_ns && !model->wall_ns)
            model->wall_ns = wall_ns;
        else if (wall_ns && wall_ns < model->wall_ns)
            move_start_back(trace->catalog, model->wall_ns - wall_ns);
    }
    for (guint i = 0; i < trace->imports->len; i++) {
        struct import *import = trace->imports->pdata[i];
        g_ptr_array_add(trace->sources, import_replay(import, MAX(import_wall_ns(import) - model->wall_ns, 0)));
    }
    g_ptr_array_set_size(trace->imports, 0);
}

static struct trace *try_to_open(const char *const *paths, size_t count, bool reads_samples, GError **error)
{
    struct trace *trace = g_new0(struct trace, 1);
    trace->model = model_new();
    trace->catalog = catalog_new(trace->model);
    trace->sources = g_ptr_array_new_with_free_func(close_source);
    trace->imports = g_ptr_array_new();
    bool is_open = true;
    for (size_t i = 0; i < count && is_open; i++)
        is_open = memory_has_room(&trace->memory, error) && add_input(trace, paths[i], (uint32_t)i, error);
    if (!is_open || !catalog_finish(trace->catalog, reads_samples ? &trace->samples : NULL, error) ||
        !memory_has_room(&trace->memory, error)) {
        trace_close(trace);
        return NULL;
    }
    struct catalog *catalog = trace->catalog;
    if (catalog->streams->len)
        g_ptr_array_insert(trace->sources, 0,
                           merge_samples(leave_out_short_calls(merge_deferred(join_open(catalog), catalog), catalog),
                                         &trace->samples, catalog));
    place_imports(trace);
    trace->opening_bytes = trace->memory.grown_bytes;
    memcpy(trace->opening_problems, trace->model->problems, sizeof trace->opening_problems);
    trace_rewind(trace, INT64_MIN, INT64_MAX);
    return trace;
}

static struct trace *open_steadily(const char *const *paths, size_t count, bool reads_samples, GError **error)
{
    for (int tries = 1;; tries++) {
        GError *failure = NULL;
        struct trace *trace = try_to_open(paths, count, reads_samples, &failure);
        if (trace)
            return trace;
        if (tries == MOST_TRIES || !g_error_matches(failure, TRACE_ERROR, TRACE_MOVED)) {
            g_propagate_error(error, failure);
            return NULL;
        }
        g_error_free(failure);
    }
}

struct trace *trace_open(const char *const *paths, size_t count, GError **error)
{
    return open_steadily(paths, count, true, error);
}

struct trace *trace_open_without_samples(const char *path, GError **error)
{
    return open_steadily(&path, 1, false, error);
}

void trace_close(struct trace *trace)
{
    g_ptr_array_unref(trace->sources);
    for (guint i = 0; i < trace->imports->len; i++)
        import_free(trace->imports->pdata[i]);
    g_ptr_array_unref(trace->imports);
    spool_clear(&trace->imported_records);
    samples_clear(&trace->samples);
    catalog_free(trace->catalog);
    model_free(trace->model);
    g_free(trace);
}

struct model *trace_model(struct trace *trace)
{
    return trace->model;
}

struct catalog *trace_catalog(struct trace *trace)
{
    return trace->has_imports ? NULL : trace->catalog;
}

void trace_rewind(struct trace *trace, int64_t from_ns, int64_t to_ns)
{
    memcpy(trace->model->problems, trace->opening_problems, sizeof trace->opening_problems);
    trace->current = 0;
    trace->memory = (struct memory_watch){ .grown_bytes = trace->opening_bytes };
    for (guint i = 0; i < trace->sources->len; i++) {
        struct source *source = trace->sources->pdata[i];
        source->rewind(source, from_ns, to_ns);
    }
}

size_t trace_read(struct trace *trace, const struct event **events, GError **error)
{
    GError *failure = NULL;
    if (!memory_has_room(&trace->memory, &failure)) {
        g_propagate_error(error, failure);
        return 0;
    }
    for (; trace->current < trace->sources->len; trace->current++) {
        struct source *source = trace->sources->pdata[trace->current];
        size_t count = source->read(source, events, &failure);
        if (failure)
            g_propagate_error(error, failure);
        if (failure || count)
            return count;
    }
    return 0;
}

double trace_progress(const struct trace *trace)
{
    if (trace->current == trace->sources->len)
        return 1;
    const struct source *source = trace->sources->pdata[trace->current];
    return (trace->current + source->progress(source)) / trace->sources->len;
}
