/* The names that a process gives to code that it generates, as lines of "START SIZE NAME" in /tmp/perf-PID.map.
 * The file is followed as it grows, and a later line takes the place of earlier ones for the same addresses. */
#ifndef LAPSE_SAMPLE_PROCESS_PERF_MAP_H
#define LAPSE_SAMPLE_PROCESS_PERF_MAP_H

#include <stdint.h>

struct perf_map;

/* `pid` is that of the process in /proc, or 0; and `own_pid` the one that it knows itself by. A file that was last
 * written before `start_ns`, on CLOCK_MONOTONIC, is an earlier process's. */
struct perf_map *perf_map_new(uint32_t pid, uint32_t own_pid, uint64_t start_ns);
void perf_map_free(struct perf_map *map);

/* The name of the code that was at `address` at `time_ns`, or NULL. It lasts until the map is asked about a later time.
 */
const char *perf_map_find(struct perf_map *map, uint64_t address, uint64_t time_ns);

#endif
