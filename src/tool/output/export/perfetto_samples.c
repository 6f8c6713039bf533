/* A frame in the file is a function, and has the function's id plus 1. So does a stack. */
#include "tool/output/export/perfetto_samples.h"

#include <perfetto_samples.pb-c.h>

enum { SEQUENCE = 2, STARTS_AFRESH = 1, USES_DEFINITIONS = 2, NO_BUILD_ID = 1 };

/* Perfetto's samples have no weight, so one is repeated, up to this many times. */
enum { MOST_REPEATS = 1000 };

struct perfetto_samples {
    FILE *out;
    const struct call_stacks *call_stacks;
    GHashTable *modules;       /* a path, to its id */
    GArray *written_functions; /* of bool */
    GArray *written_stacks;
    GByteArray *bytes;
    bool has_started;
};

struct perfetto_samples *perfetto_samples_new(FILE *out, const struct model *model)
{
    struct perfetto_samples *writer = g_new(struct perfetto_samples, 1);
    *writer = (struct perfetto_samples){ .out = out,
                                         .call_stacks = model->call_stacks,
                                         .modules = g_hash_table_new(g_str_hash, g_str_equal),
                                         .written_functions = g_array_new(false, true, sizeof(bool)),
                                         .written_stacks = g_array_new(false, true, sizeof(bool)),
                                         .bytes = g_byte_array_new() };
    return writer;
}

void perfetto_samples_free(struct perfetto_samples *writer)
{
    g_hash_table_unref(writer->modules);
    g_array_unref(writer->written_functions);
    g_array_unref(writer->written_stacks);
    g_byte_array_unref(writer->bytes);
    g_free(writer);
}

static void write_packet(struct perfetto_samples *writer, Stacks__Packet *packet)
{
    packet->has_sequence = packet->has_flags = true;
    packet->sequence = SEQUENCE;
    packet->flags = writer->has_started ? USES_DEFINITIONS : STARTS_AFRESH;
    writer->has_started = true;
    Stacks__Trace trace = STACKS__TRACE__INIT;
    trace.n_packets = 1;
    trace.packets = &packet;
    GByteArray *bytes = g_byte_array_set_size(writer->bytes, (guint)stacks__trace__get_packed_size(&trace));
    fwrite(bytes->data, 1, stacks__trace__pack(&trace, bytes->data), writer->out);
}

static void write_definitions(struct perfetto_samples *writer, Stacks__Definitions definitions)
{
    definitions.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&stacks__definitions__descriptor);
    Stacks__Packet packet = STACKS__PACKET__INIT;
    packet.definitions = &definitions;
    write_packet(writer, &packet);
}

/* `text` must outlast the result. */
static Stacks__Text text_of(uint64_t id, char *text)
{
    return (Stacks__Text){ PROTOBUF_C_MESSAGE_INIT(&stacks__text__descriptor), id, text };
}

/* Perfetto puts a slash before each part of a path. */
static uint64_t module_id(struct perfetto_samples *writer, const char *path)
{
    uint64_t id = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->modules, path));
    if (id)
        return id;
    id = g_hash_table_size(writer->modules) + 1;
    g_hash_table_insert(writer->modules, (void *)path, GSIZE_TO_POINTER(id));
    g_autofree char *valid = g_utf8_make_valid(path + (*path == '/'), -1);
    Stacks__Text part = text_of(id, valid), build_id = text_of(NO_BUILD_ID, "");
    Stacks__Module module = { PROTOBUF_C_MESSAGE_INIT(&stacks__module__descriptor), id, NO_BUILD_ID, 1, &part.id };
    write_definitions(writer, (Stacks__Definitions){ .n_build_ids = id == 1,
                                                     .build_ids = (Stacks__Text *[]){ &build_id },
                                                     .n_path_parts = 1,
                                                     .path_parts = (Stacks__Text *[]){ &part },
                                                     .n_modules = 1,
                                                     .modules = (Stacks__Module *[]){ &module } });
    return id;
}

static void define_function(struct perfetto_samples *writer, uint32_t function)
{
    const struct sampled_function *source = function_at(writer->call_stacks, function);
    uint64_t id = function + 1;
    g_autofree char *valid = g_utf8_make_valid(source->name, -1);
    Stacks__Text name = text_of(id, valid);
    Stacks__Frame frame = { PROTOBUF_C_MESSAGE_INIT(&stacks__frame__descriptor), id, id,
                            module_id(writer, source->module), id };
    write_definitions(writer, (Stacks__Definitions){ .n_function_names = 1,
                                                     .function_names = (Stacks__Text *[]){ &name },
                                                     .n_frames = 1,
                                                     .frames = (Stacks__Frame *[]){ &frame } });
}

static void define_stack(struct perfetto_samples *writer, uint32_t id)
{
    const struct call_stacks *all = writer->call_stacks;
    size_t depth = stack_at(all, id)->depth;
    g_autofree uint64_t *frames = g_new(uint64_t, depth);
    for (uint32_t level = id; level != NO_STACK; level = stack_at(all, level)->callers) {
        const struct call_stack *inner = stack_at(all, level);
        if (mark_as_seen(writer->written_functions, inner->function))
            define_function(writer, inner->function);
        frames[inner->depth - 1] = inner->function + 1;
    }
    Stacks__Stack stack = { PROTOBUF_C_MESSAGE_INIT(&stacks__stack__descriptor), id + 1, depth, frames };
    write_definitions(writer, (Stacks__Definitions){ .n_stacks = 1, .stacks = (Stacks__Stack *[]){ &stack } });
}

void perfetto_samples_add(struct perfetto_samples *writer, const struct stack_sample *sample, int32_t pid, int32_t tid)
{
    if (mark_as_seen(writer->written_stacks, sample->stack))
        define_stack(writer, sample->stack);
    Stacks__Sample body = { PROTOBUF_C_MESSAGE_INIT(&stacks__sample__descriptor), (uint32_t)pid, (uint32_t)tid,
                            sample->stack + 1 };
    Stacks__Packet packet = STACKS__PACKET__INIT;
    packet.has_time = true;
    packet.time = (uint64_t)sample->time_ns;
    packet.sample = &body;
    for (uint32_t i = 0; i < MIN(sample->weight, MOST_REPEATS); i++)
        write_packet(writer, &packet);
}
