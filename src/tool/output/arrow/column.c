#include "tool/output/arrow/column.h"

#include "format/compiler.h"
#include "tool/output/text.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SPARES = 2, KNOWN_TEXTS = 256, SHORT_TEXT_BYTES = 16, CACHE_LINE_BYTES = 64 };

/* In the order of an ArrowArray's. A text column's values are its offsets. */
enum buffer_role { VALIDITY, VALUES, TEXT, BUFFER_ROLES };

struct column_buffer {
    uint8_t *bytes;
    size_t capacity;
};

/* The buffers of one batch. They don't change once an array refers to them. */
struct column_storage {
    gatomicrefcount references;
    GAsyncQueue *spares; /* where it goes after its last release; NULL while it is there */
    struct column_buffer buffers[BUFFER_ROLES];
    const void *exported[BUFFER_ROLES];
    size_t length;
    size_t null_count;
    size_t text_bytes;
    bool is_constant;
};

/* What a text turns into, which must be valid UTF-8. */
struct known_text {
    const char *given;
    const char *valid;
    size_t bytes;
    char start[SHORT_TEXT_BYTES];
};

struct arrow_column {
    enum datum_type type;
    uint64_t id_offset;
    GAsyncQueue *spares;
    struct column_storage *storage; /* NULL while each of this batch's `repeats` data is `first` */
    union datum first;
    size_t repeats;
    size_t first_text_bytes;
    struct column_storage *constant; /* the last batch that held only `constant_datum`, or NULL */
    union datum constant_datum;
    struct known_text *texts; /* KNOWN_TEXTS of them, by a hash of the address */
    GStringChunk *mended;
    GString *scratch;
};

const char *arrow_format(enum datum_type type)
{
    switch (type) {
    case DATUM_BOOLEAN:
        return "b";
    case DATUM_REAL:
        return "g";
    case DATUM_COLOR:
    case DATUM_TEXT:
    case DATUM_VALUE:
        return "u";
    case DATUM_NULL:
        return "n";
    default:
        return "l";
    }
}

static bool holds_text(enum datum_type type)
{
    return *arrow_format(type) == 'u';
}

static void free_storage(void *item)
{
    struct column_storage *storage = item;
    for (int role = 0; role < BUFFER_ROLES; role++)
        g_free(storage->buffers[role].bytes);
    g_free(storage);
}

static void release_storage(struct column_storage *storage)
{
    if (!g_atomic_ref_count_dec(&storage->references))
        return;
    g_autoptr(GAsyncQueue) spares = g_steal_pointer(&storage->spares);
    if (g_async_queue_length(spares) < MOST_SPARES)
        g_async_queue_push(spares, storage);
    else
        free_storage(storage);
}

static struct column_storage *take_storage(struct arrow_column *column)
{
    struct column_storage *storage = g_async_queue_try_pop(column->spares);
    storage = storage ? storage : g_new0(struct column_storage, 1);
    g_atomic_ref_count_init(&storage->references);
    storage->spares = g_async_queue_ref(column->spares);
    storage->length = storage->null_count = storage->text_bytes = 0;
    storage->is_constant = false;
    return storage;
}

static LAPSE_NOINLINE bool grow(struct column_buffer *buffer, size_t bytes)
{
    size_t capacity = MAX(bytes, 2 * buffer->capacity);
    uint8_t *grown = bytes <= INT32_MAX ? g_try_realloc(buffer->bytes, capacity) : NULL; /* the limit of an offset */
    if (grown)
        *buffer = (struct column_buffer){ grown, capacity };
    return grown;
}

static inline bool reserve(struct column_buffer *buffer, size_t bytes)
{
    return G_LIKELY(bytes <= buffer->capacity) || grow(buffer, bytes);
}

/* Sets `count` bits from `first` on, and the rest of the last byte. */
static bool append_ones(struct column_buffer *bits, size_t first, size_t count)
{
    size_t had = (first + 7) / 8, needed = (first + count + 7) / 8;
    if (!reserve(bits, needed))
        return false;
    memset(bits->bytes + had, 0xFF, needed - had);
    return true;
}

static inline void clear_bit(uint8_t *bits, size_t index)
{
    bits[index / 8] &= (uint8_t) ~(1U << index % 8);
}

static inline void set_null(struct column_storage *storage, size_t index)
{
    clear_bit(storage->buffers[VALIDITY].bytes, storage->length + index);
    storage->null_count++;
}

static bool write_numbers(const struct arrow_column *column, const union datum *data, size_t stride, size_t count)
{
    struct column_storage *storage = column->storage;
    if (!reserve(&storage->buffers[VALUES], (storage->length + count) * sizeof(uint64_t)))
        return false;
    uint64_t *values = (uint64_t *)storage->buffers[VALUES].bytes + storage->length;
    const uint64_t offset = column->id_offset;
    if (column->type == DATUM_REAL) {
        for (size_t i = 0; i < count; i++, data += stride) {
            values[i] = (uint64_t)data->integer;
            if (isnan(data->real))
                set_null(storage, i);
        }
        return true;
    }
    /* Null is negative, so most runs are spared the second look. */
    int64_t signs = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        signs |= data[i * stride].integer;
        values[i] = (uint64_t)data[i * stride].integer + offset;
    }
    for (size_t i = 0; signs < 0 && column->type != DATUM_BITS && i < count; i++) {
        if (data[i * stride].integer == NULL_INTEGER) {
            values[i] = 0;
            set_null(storage, i);
        }
    }
    /* The other columns' turns come in between, so the processor doesn't foresee this column's next one. */
    for (size_t i = count; i < 2 * count; i += CACHE_LINE_BYTES / sizeof *values)
        __builtin_prefetch((const void *)((uintptr_t)values + i * sizeof *values), 1, 2);
    return true;
}

static bool write_booleans(struct column_storage *storage, const union datum *data, size_t stride, size_t count)
{
    if (!append_ones(&storage->buffers[VALUES], storage->length, count))
        return false;
    for (size_t i = 0; i < count; i++, data += stride) {
        if (data->integer != 1)
            clear_bit(storage->buffers[VALUES].bytes, storage->length + i);
        if (data->integer == NULL_INTEGER)
            set_null(storage, i);
    }
    return true;
}

static struct known_text describe_text(const char *given, const char *valid)
{
    struct known_text known = { given, valid, strlen(valid), { 0 } };
    memcpy(known.start, valid, MIN(known.bytes, sizeof known.start));
    return known;
}

static LAPSE_NOINLINE void learn_text(struct arrow_column *column, struct known_text *known, const char *text)
{
    g_autofree char *mended = g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);
    *known = describe_text(text, mended ? g_string_chunk_insert_const(column->mended, mended) : text);
}

/* For the types that are only shown as text. The result lasts until the next call. */
static LAPSE_NOINLINE const struct known_text *spell(struct arrow_column *column, union datum datum)
{
    struct lapse_value value = datum_value(column->type, datum, column->scratch);
    if (!value.type)
        return NULL;
    if (value.type != LAPSE_TYPE_STRING)
        append_value(g_string_truncate(column->scratch, 0), &value);
    const char *text = value.type == LAPSE_TYPE_STRING ? value.as.string : column->scratch->str;
    if (!g_utf8_validate(text, -1, NULL)) {
        g_autofree char *mended = g_utf8_make_valid(text, -1);
        text = g_string_assign(column->scratch, mended)->str;
    }
    *column->texts = describe_text(NULL, text);
    return column->texts;
}

/* NULL for NULL. */
static inline const struct known_text *text_of(struct arrow_column *column, union datum datum)
{
    if (column->type != DATUM_TEXT)
        return spell(column, datum);
    if (!datum.text)
        return NULL;
    uint64_t hash = (uint64_t)datum.integer * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    struct known_text *known = &column->texts[hash % KNOWN_TEXTS];
    if (G_UNLIKELY(known->given != datum.text))
        learn_text(column, known, datum.text);
    return known;
}

static bool write_texts(struct arrow_column *column, const union datum *data, size_t stride, size_t count)
{
    struct column_storage *storage = column->storage;
    struct column_buffer *text = &storage->buffers[TEXT];
    if (!reserve(&storage->buffers[VALUES], (storage->length + count + 1) * sizeof(int32_t)) || !reserve(text, 1))
        return false;
    int32_t *offsets = (int32_t *)storage->buffers[VALUES].bytes + storage->length;
    size_t end = storage->text_bytes;
    *offsets++ = (int32_t)end;
    for (size_t i = 0; i < count; i++, data += stride) {
        const struct known_text *known = text_of(column, *data);
        size_t bytes = known ? known->bytes : 0;
        if (!reserve(text, end + bytes + SHORT_TEXT_BYTES))
            return false;
        if (!known)
            set_null(storage, i);
        else if (bytes <= SHORT_TEXT_BYTES) /* a copy of a fixed size needs no call */
            memcpy(text->bytes + end, known->start, SHORT_TEXT_BYTES);
        else
            memcpy(text->bytes + end, known->valid, bytes);
        offsets[i] = (int32_t)(end += bytes);
    }
    storage->text_bytes = end;
    return true;
}

static bool write_data(struct arrow_column *column, const union datum *data, size_t stride, size_t count)
{
    struct column_storage *storage = column->storage;
    if (!count)
        return true;
    bool is_written = append_ones(&storage->buffers[VALIDITY], storage->length, count) &&
                      (holds_text(column->type)        ? write_texts(column, data, stride, count)
                       : column->type == DATUM_BOOLEAN ? write_booleans(storage, data, stride, count)
                                                       : write_numbers(column, data, stride, count));
    storage->length += count;
    return is_written;
}

static bool write_repeats(struct arrow_column *column)
{
    column->storage = take_storage(column);
    return write_data(column, &column->first, 0, column->repeats);
}

static bool goes_on_repeating(struct arrow_column *column, const union datum *data, size_t stride, size_t count)
{
    if (column->type == DATUM_VALUE)
        return false;
    if (!column->repeats) {
        const struct known_text *known = holds_text(column->type) ? text_of(column, *data) : NULL;
        column->first = *data;
        column->first_text_bytes = known ? known->bytes : 0;
    }
    int64_t differences = 0;
    size_t distinct = stride ? count : 1;
#pragma GCC unroll 8
    for (size_t i = 0; i < distinct; i++)
        differences |= data[i * stride].integer ^ column->first.integer;
    column->repeats += differences ? 0 : count;
    return !differences;
}

bool arrow_column_append(struct arrow_column *column, const union datum *data, size_t stride, size_t count)
{
    if (!column->storage && goes_on_repeating(column, data, stride, count))
        return true;
    return (column->storage || write_repeats(column)) && write_data(column, data, stride, count);
}

size_t arrow_column_text_bytes(const struct arrow_column *column)
{
    return column->storage ? column->storage->text_bytes : column->repeats * column->first_text_bytes;
}

static void release_array(struct ArrowArray *array)
{
    release_storage(array->private_data);
    array->release = NULL;
}

/* Hands over the batch's storage, which is then fixed. */
static struct column_storage *seal(struct arrow_column *column)
{
    struct column_storage *storage = g_steal_pointer(&column->storage);
    for (int role = 0; role < BUFFER_ROLES; role++)
        storage->exported[role] = role != VALIDITY || storage->null_count ? storage->buffers[role].bytes : NULL;
    return storage;
}

/* Returns a new reference, to at least as many rows as the batch has; or NULL. */
static struct column_storage *share_constant(struct arrow_column *column)
{
    if (!column->constant || column->constant_datum.integer != column->first.integer ||
        column->constant->length < column->repeats) {
        g_clear_pointer(&column->constant, release_storage);
        if (!write_repeats(column))
            return NULL;
        column->constant = seal(column);
        column->constant->is_constant = true;
        column->constant_datum = column->first;
    }
    g_atomic_ref_count_inc(&column->constant->references);
    return column->constant;
}

bool arrow_column_finish(struct arrow_column *column, struct ArrowArray *out)
{
    size_t length = column->storage ? column->storage->length : column->repeats;
    LAPSE_ASSERT(length > 0);
    struct column_storage *storage = column->storage ? seal(column) : share_constant(column);
    column->repeats = 0;
    if (!storage)
        return false;
    *out = (struct ArrowArray){
        .length = (int64_t)length,
        .null_count = (int64_t)MIN(storage->null_count, length),
        .n_buffers = column->type == DATUM_NULL ? 0 : 2 + holds_text(column->type),
        .buffers = storage->exported,
        .release = release_array,
        .private_data = storage,
    };
    return true;
}

/* One call for many pages costs less than a fault on each. */
static void populate(G_GNUC_UNUSED uint8_t *bytes, G_GNUC_UNUSED size_t count)
{
#ifdef MADV_POPULATE_WRITE
    size_t before = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise(bytes - before, before + count, MADV_POPULATE_WRITE);
#endif
}

void arrow_column_restock(const struct ArrowArray *array)
{
    const struct column_storage *like = array->private_data;
    if (like->is_constant || g_async_queue_length(like->spares) > 0)
        return;
    size_t used[BUFFER_ROLES] = { 0, like->length * (like->text_bytes ? sizeof(int32_t) : sizeof(int64_t)),
                                  like->text_bytes };
    struct column_storage *spare = g_new0(struct column_storage, 1);
    for (int role = VALUES; role < BUFFER_ROLES; role++)
        if (used[role] && reserve(&spare->buffers[role], like->buffers[role].capacity))
            populate(spare->buffers[role].bytes, MIN(used[role], spare->buffers[role].capacity));
    g_async_queue_push(like->spares, spare);
}

struct arrow_column *arrow_column_new(enum datum_type type, uint32_t trace_number)
{
    struct arrow_column *column = g_new(struct arrow_column, 1);
    *column = (struct arrow_column){
        .type = type,
        /* Sparse ids leave no bits free, so each trace's are moved a long and irregular way. */
        .id_offset = type == DATUM_ID          ? (uint64_t)trace_number << ID_BITS
                     : type == DATUM_SPARSE_ID ? trace_number * UINT64_C(0x9E3779B97F4A7C15)
                                               : 0,
        .spares = g_async_queue_new_full(free_storage),
        .texts = holds_text(type) ? g_new0(struct known_text, KNOWN_TEXTS) : NULL,
        .mended = g_string_chunk_new(256),
        .scratch = g_string_new(NULL),
    };
    return column;
}

void arrow_column_free(struct arrow_column *column)
{
    g_clear_pointer(&column->storage, release_storage);
    g_clear_pointer(&column->constant, release_storage);
    g_async_queue_unref(column->spares);
    g_free(column->texts);
    g_string_chunk_free(column->mended);
    g_string_free(column->scratch, true);
    g_free(column);
}
