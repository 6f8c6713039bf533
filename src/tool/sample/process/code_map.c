#include "tool/sample/process/code_map.h"

#include "runtime/os/clock.h"

#include <string.h>

/* After a look that found nothing new, so that stray addresses don't keep the process's mappings locked. */
enum { REST_NS = 100000000 };

void code_map_init(struct code_map *map, struct modules *modules, uint32_t pid, uint32_t own_pid, uint64_t start_ns)
{
    *map = (struct code_map){ .modules = modules,
                              .pid = pid,
                              .mappings = g_array_new(false, false, sizeof(struct code_mapping)),
                              .generated = perf_map_new(pid, own_pid, start_ns) };
}

void code_map_clear(struct code_map *map)
{
    g_array_unref(map->mappings);
    perf_map_free(map->generated);
}

void code_map_add(struct code_map *map, const struct mapped_file *file)
{
    if (file->extent.start >= file->extent.end)
        return;
    struct code_mapping mapping = { .extent = file->extent };
    mapping.module = modules_find(map->modules, map->pid, file, &mapping.bias);
    extents_overwrite(map->mappings, &mapping);
}

/* A line is "START-END r-xp OFFSET DEVICE INODE   PATH". */
static bool parse_executable(char *line, struct mapped_file *file)
{
    file->extent.start = g_ascii_strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    file->extent.end = g_ascii_strtoull(line + 1, &line, 16);
    if (strlen(line) < strlen(" r-xp") || line[strlen(" r-")] != 'x')
        return false;
    file->offset = g_ascii_strtoull(line + strlen(" r-xp"), &line, 16);
    if (!*line || !(line = strchr(line + 1, ' ')))
        return false;
    file->inode = g_ascii_strtoull(line, &line, 10);
    file->path = line + strspn(line, " ");
    return true;
}

static bool is_known(const struct code_map *map, struct extent extent)
{
    return extents_find(map->mappings, extent.start) && extents_find(map->mappings, extent.end - 1);
}

/* Returns whether it added any. */
static bool add_lines(struct code_map *map, char *text, bool keeps_known)
{
    bool has_added = false;
    struct mapped_file file = { 0 };
    for (char *line; (line = strsep(&text, "\n"));) {
        if (parse_executable(line, &file) && !(keeps_known && is_known(map, file.extent))) {
            code_map_add(map, &file);
            has_added = true;
        }
    }
    return has_added;
}

void code_map_add_listed(struct code_map *map, char *text)
{
    add_lines(map, text, false);
}

void code_map_forget(struct code_map *map)
{
    g_array_set_size(map->mappings, 0);
    map->read_ns = 0;
}

/* What is known already is kept, since /proc tells of the present, and samples of the past are still to come. */
void code_map_refresh(struct code_map *map, uint64_t time_ns)
{
    if (!map->pid || time_ns < map->read_ns)
        return;
    map->read_ns = lapse_os_monotonic_ns();
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", map->pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !add_lines(map, text, true))
        map->read_ns += REST_NS;
}

void code_map_mark_in_use(const struct code_map *map)
{
    for (guint i = 0; i < map->mappings->len; i++) {
        struct code_module *module = g_array_index(map->mappings, struct code_mapping, i).module;
        if (module)
            module->is_in_use = true;
    }
}
