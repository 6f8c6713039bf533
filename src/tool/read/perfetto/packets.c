/* A file is one message, too large to decode whole. So this takes its fields apart, and has protobuf-c decode each. */
#include "tool/read/perfetto/packets.h"

#include "format/decode.h"
#include "tool/read/import/input.h"

#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    PACKET_TAG = 0x0A, /* field 1, with a length */
    DEFLATED_FIELD = 50,
    ZSTD_FIELD = 133,
    CHUNK_BYTES = 128 << 10,
    ARENA_BYTES = 64 << 10,
    MAX_PACKET_BYTES = 256 << 20, /* Perfetto's own limit */
    MAX_EXPANDED_BYTES = 64 << 20,
};

struct packet_reader {
    struct import *import;
    const ProtobufCMessageDescriptor *type;
    packet_handler *handler;
    void *context;
    size_t deflated_offset; /* these two are of members of the type */
    size_t zstd_offset;
    uint64_t malformed;
    ProtobufCAllocator allocator;
    uint8_t *arena; /* for the present packet */
    size_t arena_used;
    GPtrArray *overflow; /* what didn't fit in it */
};

enum frame { FRAME_WHOLE, FRAME_CUT, FRAME_FOREIGN };

/* Moves past the next packet if it is whole. */
static enum frame next_frame(struct lapse_cursor *in, ProtobufCBinaryData *packet)
{
    if (in->at == in->end)
        return FRAME_CUT;
    struct lapse_cursor after = { .at = in->at + 1, .end = in->end };
    uint64_t bytes = lapse_get_number(&after);
    if (*in->at != PACKET_TAG || bytes > MAX_PACKET_BYTES || (after.overrun && after.at < after.end))
        return FRAME_FOREIGN;
    *packet = (ProtobufCBinaryData){ bytes, (uint8_t *)lapse_get_bytes(&after, bytes) };
    if (after.overrun)
        return FRAME_CUT;
    *in = after;
    return FRAME_WHOLE;
}

static struct lapse_cursor cursor_of(const GString *bytes)
{
    return (struct lapse_cursor){ .at = (const uint8_t *)bytes->str, .end = (const uint8_t *)bytes->str + bytes->len };
}

static void *allocate(void *context, size_t bytes)
{
    struct packet_reader *reader = context;
    size_t rounded = (bytes + 7) / 8 * 8;
    if (rounded <= ARENA_BYTES - reader->arena_used)
        return reader->arena + (reader->arena_used += rounded) - rounded;
    if (!import_goes_on(reader->import) || !memory_allows(bytes, &reader->import->error))
        return NULL;
    void *memory = g_malloc(bytes);
    g_ptr_array_add(reader->overflow, memory);
    return memory;
}

static void release(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *memory) {}

const void *packets_unpack(struct packet_reader *reader, const ProtobufCMessageDescriptor *type,
                           ProtobufCBinaryData bytes)
{
    return protobuf_c_message_unpack(type, &reader->allocator, bytes.len, bytes.data ? bytes.data : reader->arena);
}

static uint8_t *room_after(GString *bytes)
{
    size_t used = bytes->len;
    return (uint8_t *)g_string_set_size(bytes, used + CHUNK_BYTES)->str + used;
}

static bool may_expand(struct import *import, const GString *bytes)
{
    bool doubles = bytes->len + CHUNK_BYTES >= bytes->allocated_len;
    return bytes->len < MAX_EXPANDED_BYTES && import_goes_on(import) &&
           (!doubles || memory_allows(2 * bytes->allocated_len, &import->error));
}

/* These two return false if the data is damaged, or expands past the limit. */
static bool expand_deflated(struct import *import, ProtobufCBinaryData packed, GString *bytes)
{
    z_stream stream = { .next_in = packed.data, .avail_in = (uInt)packed.len };
    int status = inflateInit2(&stream, 32 + MAX_WBITS); /* with zlib's header or gzip's */
    while (status == Z_OK && may_expand(import, bytes)) {
        stream.next_out = room_after(bytes);
        stream.avail_out = CHUNK_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        g_string_truncate(bytes, bytes->len - stream.avail_out);
    }
    inflateEnd(&stream);
    return status == Z_MEM_ERROR ? memory_fail(&import->error) : status == Z_STREAM_END;
}

static bool expand_zstd(struct import *import, ProtobufCBinaryData packed, GString *bytes)
{
    ZSTD_DCtx *stream = memory_require(ZSTD_createDCtx());
    ZSTD_inBuffer in = { packed.data, packed.len, 0 };
    size_t status = 1;
    for (bool has_more = true; has_more && may_expand(import, bytes);) {
        ZSTD_outBuffer out = { room_after(bytes), CHUNK_BYTES, 0 };
        status = ZSTD_decompressStream(stream, &out, &in);
        g_string_truncate(bytes, bytes->len - (out.size - out.pos));
        has_more = !ZSTD_isError(status) && (in.pos < in.size || (status && out.pos == out.size));
    }
    ZSTD_freeDCtx(stream);
    return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? memory_fail(&import->error) : status == 0;
}

/* Gives a packet to the handler, or returns the bytes of the packets that it holds. Those may hold no more. */
static GString *read_packet(struct packet_reader *reader, ProtobufCBinaryData bytes, bool is_inner)
{
    reader->arena_used = 0;
    if (reader->overflow->len)
        g_ptr_array_set_size(reader->overflow, 0);
    const void *packet = packets_unpack(reader, reader->type, bytes);
    if (!packet) {
        reader->malformed++;
        return NULL;
    }
    ProtobufCBinaryData deflated = G_STRUCT_MEMBER(ProtobufCBinaryData, packet, reader->deflated_offset);
    ProtobufCBinaryData zstd = G_STRUCT_MEMBER(ProtobufCBinaryData, packet, reader->zstd_offset);
    if (!deflated.len && !zstd.len) {
        reader->handler(reader->context, reader, packet);
        return NULL;
    }
    GString *expanded = is_inner ? NULL : g_string_new(NULL);
    reader->malformed += is_inner || !(deflated.len ? expand_deflated(reader->import, deflated, expanded)
                                                    : expand_zstd(reader->import, zstd, expanded));
    return expanded;
}

static void read_outer_packet(struct packet_reader *reader, ProtobufCBinaryData bytes)
{
    g_autoptr(GString) expanded = read_packet(reader, bytes, false);
    if (!expanded)
        return;
    struct lapse_cursor in = cursor_of(expanded);
    enum frame frame;
    while ((frame = next_frame(&in, &bytes)) == FRAME_WHOLE && import_goes_on(reader->import))
        read_packet(reader, bytes, true);
    reader->malformed += frame == FRAME_FOREIGN;
}

/* Returns whether the file ends with a whole packet. Nothing marks a packet's start, so damage to the frame of one is
 * a cut. */
static bool read_frames(struct packet_reader *reader, struct import_input *input)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (size_t kept = 0; input_read(input, bytes, MAX(CHUNK_BYTES, kept)) && bytes->len > kept; kept = bytes->len) {
        struct lapse_cursor in = cursor_of(bytes);
        ProtobufCBinaryData packet;
        enum frame frame;
        while ((frame = next_frame(&in, &packet)) == FRAME_WHOLE)
            read_outer_packet(reader, packet);
        if (frame == FRAME_FOREIGN)
            return false;
        g_string_erase(bytes, 0, (const char *)in.at - bytes->str);
    }
    return bytes->len == 0 && !input->is_cut;
}

bool packets_read(struct import *import, int descriptor, const ProtobufCMessageDescriptor *type, bool counts_problems,
                  packet_handler *handler, void *context)
{
    g_autofree uint8_t *arena = g_malloc(ARENA_BYTES);
    g_autoptr(GPtrArray) overflow = g_ptr_array_new_with_free_func(g_free);
    struct packet_reader reader = {
        .import = import,
        .type = type,
        .handler = handler,
        .context = context,
        .deflated_offset = protobuf_c_message_descriptor_get_field(type, DEFLATED_FIELD)->offset,
        .zstd_offset = protobuf_c_message_descriptor_get_field(type, ZSTD_FIELD)->offset,
        .allocator = { allocate, release, &reader },
        .arena = arena,
        .overflow = overflow,
    };
    struct import_input input;
    bool is_whole = input_open(&input, import, descriptor) && read_frames(&reader, &input);
    input_close(&input);
    if (counts_problems) {
        import->model->problems[PROBLEM_CUT_FILES] += !is_whole;
        import->model->problems[PROBLEM_MALFORMED_EVENTS] += reader.malformed;
    }
    return !import->error;
}

/* The tag is also a newline, with which a text may start, and other protobuf files start with it too. */
bool packets_may_start_with(const GString *head)
{
    enum { PACKETS_TRIED = 3 };
    struct lapse_cursor in = cursor_of(head);
    bool has_content = false;
    for (int i = 0; i < PACKETS_TRIED; i++) {
        ProtobufCBinaryData bytes;
        enum frame frame = next_frame(&in, &bytes);
        if (frame != FRAME_WHOLE)
            return frame == FRAME_CUT && has_content;
        Perfetto__Packet *packet = perfetto__packet__unpack(NULL, bytes.len, bytes.data);
        if (!packet)
            return false;
        has_content |= packet->has_sequence || packet->has_time || packet->track || packet->snapshot ||
                       packet_has_other_data(packet) || packet->has_deflated_packets || packet->has_zstd_packets;
        perfetto__packet__free_unpacked(packet, NULL);
    }
    return has_content;
}
