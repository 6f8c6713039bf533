/* Spells out the keys and strings of a decoded payload, within fixed room. */
#include "runtime/nvtx/inject/fields.h"

#include "format/utf8.h"
#include "runtime/nvtx/inject/scalar.h"

#include <string.h>

enum { MAX_HEX_BYTES = 1024 };

void lapse_fields_clear(struct lapse_fields *fields)
{
    memset(fields, 0, offsetof(struct lapse_fields, key));
}

static void extend_key(struct lapse_fields *fields, const char *text, size_t bytes)
{
    if (bytes > LAPSE_MAX_KEY_BYTES - fields->key_bytes) {
        bytes = LAPSE_MAX_KEY_BYTES - fields->key_bytes;
        fields->is_cut = true;
    }
    memcpy(fields->key + fields->key_bytes, text, bytes);
    fields->key_bytes += bytes;
}

static void extend_key_by_number(struct lapse_fields *fields, uint64_t number)
{
    char digits[LAPSE_MAX_DIGITS];
    const char *first = lapse_digits(digits, number);
    extend_key(fields, first, (size_t)(digits + sizeof digits - first));
}

void lapse_fields_enter_member(struct lapse_fields *fields, const char *name, size_t index)
{
    if (fields->key_bytes)
        extend_key(fields, ".", 1);
    if (*name)
        extend_key(fields, name, strlen(name));
    else
        extend_key_by_number(fields, index);
}

static void name_if_unnamed(struct lapse_fields *fields)
{
    if (!fields->key_bytes)
        extend_key(fields, "payload", strlen("payload"));
}

void lapse_fields_enter_element(struct lapse_fields *fields, uint64_t index)
{
    name_if_unnamed(fields);
    extend_key(fields, "[", 1);
    extend_key_by_number(fields, index);
    extend_key(fields, "]", 1);
}

/* A string under construction, at the end of the text so far. */
struct pending_text {
    struct lapse_fields *fields;
    size_t bytes;
};

static bool append(struct pending_text *pending, const char *text, size_t bytes)
{
    struct lapse_fields *fields = pending->fields;
    size_t end = fields->text_bytes + pending->bytes;
    if (bytes >= sizeof fields->text - end || pending->bytes + bytes > LAPSE_MAX_TEXT_BYTES) {
        fields->is_cut = true;
        return false;
    }
    memcpy(fields->text + end, text, bytes);
    pending->bytes += bytes;
    return true;
}

static struct lapse_value finish(const struct pending_text *pending)
{
    struct lapse_value value = { .type = LAPSE_TYPE_STRING, .string_bytes = (uint32_t)pending->bytes, .as.string = "" };
    if (pending->bytes) {
        char *text = pending->fields->text + pending->fields->text_bytes;
        text[pending->bytes] = '\0';
        pending->fields->text_bytes += pending->bytes + 1;
        value.as.string = text;
    }
    return value;
}

static void add_to_list(struct lapse_fields *fields, const struct lapse_member *member, struct lapse_value value)
{
    size_t key_bytes = fields->key_bytes;
    name_if_unnamed(fields);
    struct pending_text key = { fields, 0 };
    if (fields->count < LAPSE_MAX_FIELDS && append(&key, fields->key, fields->key_bytes)) {
        fields->origins[fields->count] = (struct lapse_origin){ member->flags, member->type, member->semantics };
        fields->list[fields->count++] = (struct lapse_field){ finish(&key).as.string, value };
    } else {
        fields->is_cut = true;
    }
    fields->key_bytes = key_bytes;
}

static void note_circumstance(struct lapse_circumstances *known, const struct lapse_member *member, uint64_t number)
{
    if (member->type == NVTX_ABI_TYPE_SCOPE)
        known->scope = number;
    else if (member->type == NVTX_ABI_TYPE_PID32 || member->type == NVTX_ABI_TYPE_PID64)
        known->process = number;
    else if (member->type == NVTX_ABI_TYPE_TID32 || member->type == NVTX_ABI_TYPE_TID64)
        known->thread = number;
    else if (member->type == NVTX_ABI_TYPE_RANGE_ID)
        known->range = number;
    else if (lapse_is_stamp(member->flags))
        *((member->flags & NVTX_ABI_ENTRY_OF_MASK) == NVTX_ABI_ENTRY_OF_END ? &known->end : &known->start) =
            (struct lapse_stamp){ true, (int64_t)number, member->semantics };
}

void lapse_fields_add(struct lapse_fields *fields, const struct lapse_member *member, struct lapse_value value)
{
    if (member->semantics && member->semantics->scope)
        fields->circumstances.implied_scope = member->semantics->scope;
    if (value.type != LAPSE_TYPE_STRING && value.type != LAPSE_TYPE_F32 && value.type != LAPSE_TYPE_F64)
        note_circumstance(&fields->circumstances, member, value.as.u64);
    if ((member->flags & NVTX_ABI_ENTRY_ROLE_MASK) == NVTX_ABI_ENTRY_MESSAGE && value.type == LAPSE_TYPE_STRING) {
        fields->message = value.as.string;
    } else if (member->type == NVTX_ABI_TYPE_CATEGORY) {
        fields->category = (uint32_t)value.as.u64;
    } else if (member->type == NVTX_ABI_TYPE_COLOR) {
        fields->color = (uint32_t)value.as.u64;
        fields->has_color = true;
    } else if (!(member->flags & NVTX_ABI_ENTRY_HIDDEN)) {
        add_to_list(fields, member, value);
    }
}

struct lapse_value lapse_fields_text(struct lapse_fields *fields, const uint8_t *units, size_t unit_bytes, size_t count)
{
    struct pending_text pending = { fields, 0 };
    for (size_t i = 0; i < count; i++) {
        uint32_t code = (uint32_t)lapse_scalar_bits(units + i * unit_bytes, unit_bytes);
        if (unit_bytes == 2 && (code & 0xFC00) == 0xD800 && i + 1 < count) {
            uint32_t low = (uint32_t)lapse_scalar_bits(units + (i + 1) * unit_bytes, unit_bytes);
            if ((low & 0xFC00) == 0xDC00) {
                code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
                i++;
            }
        }
        char encoded[LAPSE_MAX_UTF8_BYTES] = { (char)code };
        size_t bytes = unit_bytes == 1 ? 1 : (size_t)(lapse_utf8_put(encoded, code) - encoded);
        if (!code || !append(&pending, encoded, bytes))
            break;
    }
    return finish(&pending);
}

struct lapse_value lapse_fields_hex(struct lapse_fields *fields, const uint8_t *bytes, size_t count)
{
    static const char digits[] = "0123456789abcdef";
    struct pending_text pending = { fields, 0 };
    fields->is_cut |= count > MAX_HEX_BYTES;
    for (size_t i = 0; i < count && i < MAX_HEX_BYTES; i++)
        append(&pending, (const char[]){ digits[bytes[i] >> 4], digits[bytes[i] & 15] }, 2);
    return finish(&pending);
}

struct lapse_value lapse_fields_enumerator(struct lapse_fields *fields, const struct lapse_schema *enumeration,
                                           uint64_t number)
{
    struct pending_text pending = { fields, 0 };
    uint64_t named = 0;
    for (size_t i = 0; i < enumeration->count; i++) {
        const struct lapse_member *member = &enumeration->members[i];
        if (member->detail == number)
            return (struct lapse_value){ .type = LAPSE_TYPE_STRING, .as.string = member->name };
        if (member->flags && member->detail && (number & member->detail) == member->detail) {
            append(&pending, "|", named ? 1 : 0);
            append(&pending, member->name, strlen(member->name));
            named |= member->detail;
        }
    }
    return number && named == number ? finish(&pending)
                                     : (struct lapse_value){ .type = LAPSE_TYPE_U64, .as.u64 = number };
}
