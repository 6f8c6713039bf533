#include "tool/sample/process/perf_map.h"

#include "runtime/os/clock.h"
#include "tool/sample/binary/binary.h"
#include "tool/sample/binary/extents.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE = 16 << 10, FILE_CLOCK_SLACK_US = 20000, SPARE_NAMES = 4096 };

struct generated_code {
    struct extent extent;
    const char *name;
};

struct perf_map {
    uint32_t pid;
    uint32_t own_pid;
    uint64_t start_ns;
    uint64_t read_ns; /* when the file was last read */
    int file;
    off_t offset; /* of the first line that has not been read */
    GArray *code; /* of struct generated_code */
    GStringChunk *names;
    size_t name_count;
};

struct perf_map *perf_map_new(uint32_t pid, uint32_t own_pid, uint64_t start_ns)
{
    struct perf_map *map = g_new(struct perf_map, 1);
    *map = (struct perf_map){ .pid = pid,
                              .own_pid = own_pid,
                              .start_ns = start_ns,
                              .file = -1,
                              .code = g_array_new(false, false, sizeof(struct generated_code)),
                              .names = g_string_chunk_new(4096) };
    return map;
}

void perf_map_free(struct perf_map *map)
{
    if (map->file >= 0)
        close(map->file);
    g_array_unref(map->code);
    g_string_chunk_free(map->names);
    g_free(map);
}

static int open_if_current(const struct perf_map *map, const char *root)
{
    g_autofree char *path = g_strdup_printf("%s/tmp/perf-%u.map", root, map->own_pid);
    int64_t start_us = g_get_real_time() - (int64_t)(lapse_os_monotonic_ns() - map->start_ns) / 1000;
    struct stat status;
    bool is_current = lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                      (double)status.st_mtim.tv_sec * 1e6 + (double)status.st_mtim.tv_nsec / 1e3 >=
                          (double)(start_us - FILE_CLOCK_SLACK_US);
    return is_current ? open_regular_file(path) : -1;
}

static void add_line(struct perf_map *map, char *line)
{
    char *size, *name;
    struct generated_code code = { .extent.start = g_ascii_strtoull(line, &size, 16) };
    code.extent.end = code.extent.start + g_ascii_strtoull(size, &name, 16);
    if (code.extent.end <= code.extent.start || !g_ascii_isspace(*name) || !*g_strstrip(name))
        return;
    code.name = g_string_chunk_insert(map->names, name);
    map->name_count++;
    extents_overwrite(map->code, &code);
}

/* A runtime that recompiles for ever would otherwise fill memory with the names of code that is gone. */
static void drop_unused_names(struct perf_map *map)
{
    GStringChunk *names = g_string_chunk_new(4096);
    for (guint i = 0; i < map->code->len; i++) {
        struct generated_code *code = &g_array_index(map->code, struct generated_code, i);
        code->name = g_string_chunk_insert(names, code->name);
    }
    g_string_chunk_free(map->names);
    map->names = names;
    map->name_count = map->code->len;
}

static void read_new_lines(struct perf_map *map)
{
    struct stat status;
    if (fstat(map->file, &status) == 0 && status.st_size < map->offset)
        map->offset = 0;
    char text[LONGEST_LINE];
    for (ssize_t length; (length = pread(map->file, text, sizeof text, map->offset)) > 0;) {
        char *line = text;
        for (char *end; (end = memchr(line, '\n', (size_t)(text + length - line))); line = end + 1) {
            *end = 0;
            add_line(map, line);
        }
        if (line == text && (size_t)length < sizeof text) {
            /* The last line may be unfinished, so it is read again next time. */
            text[length] = 0;
            add_line(map, text);
            break;
        }
        map->offset += line > text ? line - text : length;
    }
    if (map->name_count > 2 * (size_t)map->code->len + SPARE_NAMES)
        drop_unused_names(map);
}

const char *perf_map_find(struct perf_map *map, uint64_t address, uint64_t time_ns)
{
    if (time_ns > map->read_ns) {
        map->read_ns = MAX(lapse_os_monotonic_ns(), time_ns);
        g_autofree char *root = g_strdup_printf("/proc/%u/root", map->pid);
        if (map->file < 0 && (map->file = open_if_current(map, root)) < 0)
            map->file = open_if_current(map, "");
        if (map->file >= 0)
            read_new_lines(map);
    }
    const struct generated_code *code = extents_find(map->code, address);
    return code ? code->name : NULL;
}
