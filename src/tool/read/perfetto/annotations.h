/* An event's debug annotations, as arguments. */
#ifndef LAPSE_READ_PERFETTO_ANNOTATIONS_H
#define LAPSE_READ_PERFETTO_ANNOTATIONS_H

#include "tool/read/import/arguments.h"
#include "tool/read/perfetto/packets.h"
#include "tool/read/perfetto/sequence.h"

void annotations_read(struct argument_reader *arguments, struct packet_reader *packets,
                      const struct packet_sequence *sequence, const Perfetto__Event *event);

#endif
