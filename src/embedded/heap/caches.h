/* The heap-only tier's domains and labels, made once for each content on the port's allocator. */
#ifndef LAPSE_EMBEDDED_HEAP_CACHES_H
#define LAPSE_EMBEDDED_HEAP_CACHES_H

#include <stddef.h>
#include <stdint.h>

/* FNV-1a, continued from `hash`. */
uint32_t lapse_embedded_hash(uint32_t hash, const char *text, size_t bytes);

#endif
