/* The packets of a Perfetto file, plain or gzipped, one at a time. Compressed packets are opened on the way. */
#ifndef LAPSE_READ_PERFETTO_PACKETS_H
#define LAPSE_READ_PERFETTO_PACKETS_H

#include "tool/read/import/import.h"

#include <perfetto.pb-c.h>

struct packet_reader;

/* `packet` is valid during the call. */
typedef void packet_handler(void *context, struct packet_reader *reader, const void *packet);

/* `type` is that of a Packet or of an Outline. Returns false with the import's error set. If `counts_problems`, a cut
 * and any packet that cannot be decoded are counted. */
bool packets_read(struct import *import, int descriptor, const ProtobufCMessageDescriptor *type, bool counts_problems,
                  packet_handler *handler, void *context);

/* Decodes a message that the present packet holds as bytes. It lasts as long as the packet. NULL if it is malformed. */
const void *packets_unpack(struct packet_reader *reader, const ProtobufCMessageDescriptor *type,
                           ProtobufCBinaryData bytes);

static inline bool packet_has_other_data(const Perfetto__Packet *packet)
{
    return packet->has_kernel_events || packet->has_heap_profile || packet->has_gpu_counters || packet->has_gpu_stage ||
           packet->has_stack_samples || packet->has_perf_sample;
}

/* Whether a file that starts so is a series of packets. */
bool packets_may_start_with(const GString *head);

#endif
