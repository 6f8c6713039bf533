/* What a stream says about its process, its clock and its names. */
#include "runtime/record/definitions.h"

#include "format/block.h"
#include "runtime/os/process.h"
#include "runtime/record/labels.h"
#include "runtime/record/overhead.h"

#include <sys/utsname.h>
#include <unistd.h>

enum { FIRST_BLOCK_BYTES = 8 << 10, MOST_BLOCK_BYTES = 256 << 10, COUNTER_BITS = 64 };

#define COUNT(array) (sizeof(array) / sizeof *(array))

void lapse_stream_check_definitions(struct lapse_stream *stream)
{
    struct lapse_block *block = stream->definitions;
    if (!block)
        return;
    block->body_crc = lapse_block_body_crc(block, block + 1, block->length);
    __atomic_store_n(&block->flags, LAPSE_BLOCK_CHECKED, __ATOMIC_RELEASE);
}

static bool make_room(struct lapse_stream *stream, size_t bytes)
{
    struct lapse_block *block = stream->definitions;
    if (block && bytes <= block->size - block->length)
        return true;
    uint32_t block_bytes = block ? stream->definitions_bytes : FIRST_BLOCK_BYTES;
    while (block_bytes < sizeof *block + bytes ||
           (block_bytes == stream->definitions_bytes && block_bytes < MOST_BLOCK_BYTES))
        block_bytes *= 2;
    struct lapse_block *next = lapse_stream_add_live(stream, LAPSE_BLOCK_DEFINITIONS, block_bytes);
    if (!next)
        return false;
    lapse_stream_check_definitions(stream);
    lapse_os_file_unmap(block, stream->definitions_bytes);
    next->sequence = stream->definition_blocks++;
    stream->definitions = next;
    stream->definitions_bytes = block_bytes;
    return true;
}

bool lapse_stream_add_entry(struct lapse_stream *stream, enum lapse_entry_type type,
                            const struct lapse_wire_value *values, size_t count)
{
    if (!make_room(stream, lapse_entry_bytes(values, count)))
        return false;
    struct lapse_block *block = stream->definitions;
    uint8_t *content = (uint8_t *)(block + 1);
    __atomic_store_n(&block->flags, 0, __ATOMIC_RELAXED);
    uint8_t *end = lapse_put_entry(content + block->length, type, values, count);
    /* Release: whoever reads the file and sees this length sees the entry, and that the old checksum is void. */
    __atomic_store_n(&block->length, (uint32_t)(end - content), __ATOMIC_RELEASE);
    return true;
}

static struct lapse_wire_value number(uint64_t value)
{
    return lapse_wire_number(value);
}

static struct lapse_wire_value text(const char *terminated)
{
    return lapse_wire_text(terminated, strlen(terminated));
}

static struct lapse_wire_value text_of(const struct lapse_name *name)
{
    return name ? lapse_wire_text(name->key.text, name->key.bytes) : text("");
}

static bool add_definition(struct lapse_stream *stream, const struct lapse_definition *definition)
{
    const struct lapse_name *name = &definition->name;
    if (definition->type == LAPSE_ENTRY_DOMAIN) {
        const struct lapse_wire_value values[] = { number(name->value), text_of(name) };
        return lapse_stream_add_entry(stream, LAPSE_ENTRY_DOMAIN, values, COUNT(values));
    }
    if (definition->type == LAPSE_ENTRY_CATEGORY) {
        const struct lapse_wire_value values[] = { number(definition->domain), number(name->value), text_of(name) };
        return lapse_stream_add_entry(stream, LAPSE_ENTRY_CATEGORY, values, COUNT(values));
    }
    const struct lapse_wire_value values[] = {
        number(name->value & LAPSE_LABEL_ID),
        number(definition->domain),
        text_of(name),
        text_of(definition->file),
        number(definition->line),
        number(definition->level),
    };
    return lapse_stream_add_entry(stream, LAPSE_ENTRY_LABEL, values, COUNT(values));
}

void lapse_stream_define_names(struct lapse_stream *stream)
{
    const struct lapse_definition *next = stream->last_defined ? stream->last_defined->next : lapse_definitions();
    for (; next && add_definition(stream, next); next = next->next)
        stream->last_defined = next;
}

static void add_sample(struct lapse_stream *stream, struct lapse_os_sample sample)
{
    const struct lapse_wire_value values[] = { number(sample.ticks), number(sample.monotonic_ns),
                                               number(sample.wall_ns) };
    lapse_stream_add_entry(stream, LAPSE_ENTRY_CLOCK_SYNC, values, COUNT(values));
}

void lapse_stream_sample(struct lapse_stream *stream)
{
    struct lapse_os_sample sample = lapse_os_sample();
    /* A sample from after a step would spoil the rate. */
    stream->has_clock_stepped |= sample.ticks < stream->first_ticks;
    if (stream->has_clock_stepped) {
        stream->sample_ticks = UINT64_MAX;
        return;
    }
    add_sample(stream, sample);
    stream->sample_ticks = sample.ticks + (sample.ticks - stream->first_ticks);
}

static void add_process(struct lapse_stream *stream)
{
    static struct utsname system;
    uname(&system);
    char boot_id[LAPSE_OS_BOOT_ID_BYTES];
    lapse_os_boot_id(boot_id);
    size_t command_bytes;
    const char *command = lapse_destination_command(&command_bytes);
    const struct lapse_wire_value values[] = {
        number(lapse_os_process_key(lapse_recorder.process_id)),
        number(lapse_recorder.process_id),
        number((uint64_t)getppid()),
        number((uint64_t)(lapse_run_rank() + 1)),
        text(system.nodename),
        text(boot_id),
        text(lapse_recorder.destination->run_id),
        lapse_wire_text(command, command_bytes),
    };
    lapse_stream_add_entry(stream, LAPSE_ENTRY_PROCESS, values, COUNT(values));
}

void lapse_stream_introduce(struct lapse_stream *stream, struct lapse_os_sample first)
{
    const struct lapse_wire_value about[] = { number(lapse_os_clock), number(lapse_os_clock_rate()),
                                              number(COUNTER_BITS), number(stream->ring_bytes), text(LAPSE_RELEASE) };
    lapse_stream_add_entry(stream, LAPSE_ENTRY_STREAM, about, COUNT(about));
    add_process(stream);
    for (unsigned kind = LAPSE_FIRST_DECLARED; kind < LAPSE_RECORD_KIND_END; kind++) {
        struct lapse_wire_value declaration[LAPSE_DECLARATION_VALUES];
        lapse_declaration_of(kind, declaration);
        lapse_stream_add_entry(stream, LAPSE_ENTRY_RECORD_KIND, declaration, COUNT(declaration));
    }
    stream->first_ticks = first.ticks;
    add_sample(stream, first);
    struct lapse_overhead overhead = lapse_overhead_measure();
    const struct lapse_wire_value costs[] = { number(overhead.inside_ticks),
                                              number(overhead.inside_ticks + overhead.around_ticks) };
    lapse_stream_add_entry(stream, LAPSE_ENTRY_OVERHEAD, costs, COUNT(costs));
    lapse_stream_define_names(stream);
    /* The work above sets this apart from the first, so a program that is killed at once has a rate. */
    lapse_stream_sample(stream);
}
