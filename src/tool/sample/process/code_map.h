/* What code a process has at each address. */
#ifndef LAPSE_SAMPLE_PROCESS_CODE_MAP_H
#define LAPSE_SAMPLE_PROCESS_CODE_MAP_H

#include "tool/sample/process/modules.h"
#include "tool/sample/process/perf_map.h"

struct code_mapping {
    struct extent extent;
    struct code_module *module; /* NULL for anonymous memory */
    uint64_t bias;
};

struct code_map {
    struct modules *modules;
    uint32_t pid;     /* in /proc, or 0 */
    GArray *mappings; /* of struct code_mapping */
    struct perf_map *generated;
    uint64_t read_ns; /* /proc has nothing new to say of samples before this time */
};

/* The arguments after the second are perf_map_new()'s. */
void code_map_init(struct code_map *map, struct modules *modules, uint32_t pid, uint32_t own_pid, uint64_t start_ns);
void code_map_clear(struct code_map *map);

void code_map_add(struct code_map *map, const struct mapped_file *file);

/* Adds the executable mappings among lines like those of /proc/PID/maps. It changes the text. */
void code_map_add_listed(struct code_map *map, char *text);
void code_map_forget(struct code_map *map);

/* Fills the gaps from /proc, unless that has been done since `time_ns`. */
void code_map_refresh(struct code_map *map, uint64_t time_ns);

void code_map_mark_in_use(const struct code_map *map);

#endif
