/* Joins the lanes of a catalog into the one stream of events that read/event.h describes. */
#ifndef LAPSE_READ_NATIVE_JOIN_JOIN_H
#define LAPSE_READ_NATIVE_JOIN_JOIN_H

#include "tool/read/native/catalog/catalog.h"
#include "tool/read/source.h"

/* `catalog` must be finished, and outlive the source. */
struct source *join_open(const struct catalog *catalog);

#endif
