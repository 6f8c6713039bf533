/* Reads the events of a catalog. */
#ifndef LAPSE_READ_NATIVE_SOURCE_H
#define LAPSE_READ_NATIVE_SOURCE_H

#include "tool/read/native/catalog.h"
#include "tool/read/source.h"

/* `catalog` must be finished, and outlive the source. */
struct source *native_source_open(struct catalog *catalog);

#endif
