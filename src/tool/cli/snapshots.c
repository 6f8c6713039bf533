#include "tool/cli/snapshots.h"

#include "tool/output/export/packer.h"
#include "tool/output/file.h"
#include "tool/read/trace.h"

#include <malloc.h>
#include <string.h>
#include <unistd.h>

bool pack_copy(const char *trace, const char *path, const GByteArray *entries, void (*progress)(double), GError **error)
{
    struct trace *opened = trace_open_without_samples(trace, error);
    struct catalog *catalog = opened ? trace_catalog(opened) : NULL;
    if (opened && !catalog)
        g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "%s is no longer a recording.", trace);
    if (catalog && entries)
        g_byte_array_append(catalog->trace_entries, entries->data, entries->len);
    struct output_file *file = catalog ? output_file_create(path, NULL, 0, error) : NULL;
    bool is_written = file && pack_catalog(output_file_stream(file), catalog, progress, error);
    if (is_written)
        is_written = output_file_commit(file, error);
    else if (file)
        output_file_discard(file);
    if (opened)
        trace_close(opened);
    return is_written;
}

/* A snapshot's path is this, its number and the suffix. */
static char *prefix_of(const char *trace)
{
    size_t bytes = strlen(trace);
    while (bytes > 1 && trace[bytes - 1] == '/')
        bytes--;
    GString *prefix = g_string_new_len(trace, (gssize)bytes);
    if (g_str_has_suffix(prefix->str, LAPSE_STREAM_SUFFIX))
        g_string_truncate(prefix, bytes - strlen(LAPSE_STREAM_SUFFIX));
    return g_string_free(g_string_append(prefix, ".snapshot-"), false);
}

static char *path_of(const char *prefix, guint64 number)
{
    return g_strdup_printf("%s%" G_GUINT64_FORMAT LAPSE_STREAM_SUFFIX, prefix, number);
}

/* Of guint64. */
static GArray *list_numbers(const char *prefix)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autofree char *folder = g_path_get_dirname(prefix);
    g_autofree char *start = g_path_get_basename(prefix);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        guint64 number = g_str_has_prefix(name, start) ? g_ascii_strtoull(name + strlen(start), NULL, 10) : 0;
        g_autofree char *expected = number && number < G_MAXINT64 ? path_of(start, number) : NULL;
        if (!g_strcmp0(name, expected))
            g_array_append_val(numbers, number);
    }
    return numbers;
}

/* The caller may run for months, and would keep the most memory that packing ever took. glibc raises its threshold to
 * the largest block that was ever freed, unless it is set, and malloc_trim() leaves the top of a thread's heap alone.
 */
static bool pack_and_give_back(const char *trace, const char *path, const GByteArray *entries, GError **error)
{
#ifdef __GLIBC__
    mallopt(M_TRIM_THRESHOLD, 128 << 10);
#endif
    bool is_packed = pack_copy(trace, path, entries, NULL, error);
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return is_packed;
}

/* The number is chosen last, since `lapse top` or another rank may be saving one too. */
char *snapshot_save(const char *trace, const GByteArray *entries, GError **error)
{
    g_autofree char *prefix = prefix_of(trace);
    g_autofree char *folder = g_path_get_dirname(prefix);
    g_autofree char *hidden = g_strdup_printf("%s/.snapshot-%016" G_GINT64_MODIFIER "x", folder, random_id());
    bool is_packed = pack_and_give_back(trace, hidden, entries, error);
    if (!is_packed)
        return NULL;
    g_autoptr(GArray) numbers = list_numbers(prefix);
    guint64 highest = 0;
    for (guint i = 0; i < numbers->len; i++)
        highest = MAX(highest, g_array_index(numbers, guint64, i));
    g_autofree char *path = path_of(prefix, highest + 1);
    if (rename(hidden, path) == 0)
        return g_steal_pointer(&path);
    g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "cannot write %s: %s.", path, g_strerror(errno));
    unlink(hidden);
    return NULL;
}

void snapshots_move(const char *old_trace, const char *new_trace)
{
    g_autofree char *old_prefix = prefix_of(old_trace);
    g_autofree char *new_prefix = prefix_of(new_trace);
    g_autoptr(GArray) numbers = list_numbers(old_prefix);
    for (guint i = 0; i < numbers->len; i++) {
        g_autofree char *from = path_of(old_prefix, g_array_index(numbers, guint64, i));
        g_autofree char *to = path_of(new_prefix, g_array_index(numbers, guint64, i));
        if (!g_file_test(to, G_FILE_TEST_EXISTS))
            rename(from, to);
    }
}
