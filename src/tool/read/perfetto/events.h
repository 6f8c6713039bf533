/* Reads the track events of a Perfetto trace.
 *
 *     packets.c → tracks.c, clocks.c                          a first pass, for what holds throughout
 *     packets.c → sequence.c → events.c, annotations.c        a second, which gives the events to the import */
#ifndef LAPSE_READ_PERFETTO_EVENTS_H
#define LAPSE_READ_PERFETTO_EVENTS_H

#include "tool/read/import/import.h"

/* Adds the file's events to the import. Returns false with its error set. `descriptor` stays the caller's. */
bool perfetto_import(struct import *import, int descriptor);

#endif
