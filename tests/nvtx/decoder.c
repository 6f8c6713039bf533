/* The schema decoder, by itself: what fields each kind of layout gives, and what is refused. */
#include "runtime/nvtx/inject/payload.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ENTRY(kind, label, ...)                                    \
    {                                                              \
        .type = NVTX_ABI_TYPE_##kind, .name = (label), __VA_ARGS__ \
    }
#define ENTRIES(...) \
    (const struct nvtx_entry[]){ __VA_ARGS__ }, sizeof((struct nvtx_entry[]){ __VA_ARGS__ }) / sizeof(struct nvtx_entry)
#define STRUCT(...) add(NVTX_ABI_SCHEMA_STATIC, 0, ENTRIES(__VA_ARGS__))
#define DYNAMIC(...) add(NVTX_ABI_SCHEMA_DYNAMIC, 0, ENTRIES(__VA_ARGS__))
#define BLOB(schema, object)              \
    {                                     \
        schema, sizeof(object), &(object) \
    }
#define EXPECT(expected, ...)                                                                           \
    assert_string_equal(decode((struct nvtx_blob[]){ __VA_ARGS__ },                                     \
                               sizeof((struct nvtx_blob[]){ __VA_ARGS__ }) / sizeof(struct nvtx_blob)), \
                        expected)

static const struct lapse_schema *schemas[64];
static size_t schema_count;
static struct lapse_payload payload;

static const struct lapse_schema *find_schema(uint32_t domain, uint64_t id)
{
    (void)domain;
    return id - NVTX_ABI_FIRST_CHOSEN_ID < schema_count ? schemas[id - NVTX_ABI_FIRST_CHOSEN_ID] : NULL;
}

static void *allocate(size_t bytes)
{
    return g_malloc0(bytes);
}

static const struct lapse_catalog catalog = { .find_schema = find_schema,
                                              .allocate = allocate,
                                              .trusts_pointers = true };

static uint64_t next_id(void)
{
    return NVTX_ABI_FIRST_CHOSEN_ID + schema_count;
}

static uint64_t keep(const struct lapse_schema *schema)
{
    assert_non_null(schema);
    schemas[schema_count++] = schema;
    return next_id() - 1;
}

static uint64_t add(enum nvtx_schema_kind kind, size_t packing, const struct nvtx_entry *entries, size_t count)
{
    struct nvtx_schema schema = { .valid = NVTX_ABI_SCHEMA_HAS_KIND | NVTX_ABI_SCHEMA_HAS_ENTRIES |
                                           NVTX_ABI_SCHEMA_HAS_COUNT | NVTX_ABI_SCHEMA_HAS_PACKING,
                                  .kind = kind,
                                  .entries = entries,
                                  .entry_count = count,
                                  .size = 1,
                                  .packing = packing };
    return keep(lapse_schema_copy(&catalog, &schema));
}

/* Such as "x=1 name=abc BAD". */
static const char *decode(const struct nvtx_blob *blobs, size_t count)
{
    static GString *text;
    text = text ? g_string_truncate(text, 0) : g_string_new("");
    lapse_payload_decode(&payload, &catalog, blobs, count);
    for (size_t i = 0; i < payload.fields.count; i++) {
        const struct lapse_value *value = &payload.fields.list[i].value;
        g_string_append_printf(text, "%s=", payload.fields.list[i].key);
        if (value->type == LAPSE_TYPE_STRING)
            g_string_append_printf(text, "%s ", value->as.string);
        else if (value->type == LAPSE_TYPE_F32 || value->type == LAPSE_TYPE_F64)
            g_string_append_printf(text, "%g ", value->as.f64);
        else if (value->type == LAPSE_TYPE_I32 || value->type == LAPSE_TYPE_I64)
            g_string_append_printf(text, "%" G_GINT64_FORMAT " ", value->as.i64);
        else
            g_string_append_printf(text, "%" G_GUINT64_FORMAT " ", value->as.u64);
    }
    g_string_append_printf(text, "%s%s", payload.is_bad ? "BAD " : "", payload.fields.is_cut ? "CUT" : "");
    return g_strchomp(text->str);
}

static void members_lie_where_c_puts_them(void **state G_GNUC_UNUSED)
{
    struct point {
        double x;
        int8_t y;
    };
    struct {
        char tag;
        struct point points[2];
        short last;
    } shape = { 1, { { 0.5, -1 }, { 1.5, -2 } }, -3 };
    uint64_t point = STRUCT(ENTRY(DOUBLE, "x"), ENTRY(INT8, "y"));
    uint64_t schema = STRUCT(ENTRY(CHAR, "tag"),
                             { .type = point, .name = "points", .flags = NVTX_ABI_ENTRY_ARRAY_FIXED, .detail = 2 },
                             ENTRY(SHORT, NULL));
    EXPECT("tag=1 points[0].x=0.5 points[0].y=-1 points[1].x=1.5 points[1].y=-2 2=-3", BLOB(schema, shape));
}

static void packed_and_placed_members_need_no_alignment(void **state G_GNUC_UNUSED)
{
    struct __attribute__((packed)) {
        uint8_t a;
        uint64_t b;
        float c;
    } packed = { 1, UINT64_MAX, 0.25F };
    uint64_t by_packing =
        add(NVTX_ABI_SCHEMA_STATIC, 1, ENTRIES(ENTRY(UINT8, "a"), ENTRY(UINT64, "b"), ENTRY(FLOAT, "c")));
    uint64_t by_offset = STRUCT(ENTRY(FLOAT, "c", .offset = 9), ENTRY(UINT64, "b", .offset = 1));
    EXPECT("a=1 b=18446744073709551615 c=0.25", BLOB(by_packing, packed));
    EXPECT("c=0.25 b=18446744073709551615", BLOB(by_offset, packed));
}

static void uncommon_numbers_keep_their_values(void **state G_GNUC_UNUSED)
{
    const uint16_t halves[] = { 0xC100, 0x0001, 0x7C00 }, brain = 0x3FC0;
    const uint64_t minus_two[] = { UINT64_MAX - 1, UINT64_MAX }, quad[] = { 0, UINT64_C(0xC000800000000000) };
    const long double extended = 0.125L;
    EXPECT("payload[0]=-2.5 payload[1]=5.96046e-08 payload[2]=inf", BLOB(NVTX_ABI_TYPE_FLOAT16, halves));
    EXPECT("payload=1.5 payload=-2 payload=3.40282e+38 payload=-3 payload=0.125", BLOB(NVTX_ABI_TYPE_BF16, brain),
           BLOB(NVTX_ABI_TYPE_INT128, minus_two), BLOB(NVTX_ABI_TYPE_UINT128, minus_two),
           BLOB(NVTX_ABI_TYPE_FLOAT128, quad), BLOB(NVTX_ABI_TYPE_LONGDOUBLE, extended));
}

static void texts_of_every_form_become_utf8(void **state G_GNUC_UNUSED)
{
    struct {
        char full[3];
        uint16_t pair[4];
        uint32_t wide[2];
        const char *pointer, *null;
        char list[3][2];
        char tail[2];
    } texts = { { 'a', 'b', 'c' }, { 0xD83D, 0xDE00, 0xD800 }, { 0xE9 }, "far", NULL, { "x", "y" }, "z" };
    uint64_t schema = DYNAMIC(ENTRY(TEXT, "full", .detail = 3), ENTRY(TEXT16, "pair", .detail = 4),
                              ENTRY(TEXT32, "wide", .detail = 2), ENTRY(TEXT8, "pointer"), ENTRY(TEXT, "null"),
                              ENTRY(TEXT, "list", .flags = NVTX_ABI_ENTRY_ARRAY_TERMINATED, .detail = 2),
                              ENTRY(TEXT, "tail", .flags = NVTX_ABI_ENTRY_ARRAY_TERMINATED));
    EXPECT("full=abc pair=\U0001F600\uFFFD wide=\u00E9 pointer=far list[0]=x list[1]=y tail=z", BLOB(schema, texts));
    EXPECT("payload=unsized payload=cut payload=00ff", { NVTX_ABI_TYPE_TEXT, SIZE_MAX, "unsized" },
           { NVTX_ABI_TYPE_TEXT, 3, "cut here" }, { NVTX_ABI_TYPE_RAW, 2, "\0\xFF" });
}

static void arrays_take_their_length_from_entries_blobs_or_a_zero(void **state G_GNUC_UNUSED)
{
    const int32_t grid[] = { 2, 1, 7, 8, 5, 0, 9 };
    uint64_t schema =
        DYNAMIC(ENTRY(INT32, "shape", .flags = NVTX_ABI_ENTRY_ARRAY_FIXED | NVTX_ABI_ENTRY_HIDDEN, .detail = 2),
                ENTRY(INT32, "cells", .flags = NVTX_ABI_ENTRY_ARRAY_BY_ENTRY, .detail = 0),
                ENTRY(INT32, "list", .flags = NVTX_ABI_ENTRY_ARRAY_TERMINATED), ENTRY(INT32, "last"));
    EXPECT("cells[0]=7 cells[1]=8 list[0]=5 last=9", BLOB(schema, grid));
    uint64_t by_blob = DYNAMIC(ENTRY(INT32, "cells", .flags = NVTX_ABI_ENTRY_ARRAY_BY_BLOB, .detail = 1));
    EXPECT("cells[0]=2 cells[1]=1 payload=2", BLOB(by_blob, grid), BLOB(NVTX_ABI_TYPE_INT32, grid[0]));
}

static void pointers_are_followed_only_into_blobs_or_for_deep_copy(void **state G_GNUC_UNUSED)
{
    const int values[] = { 4, 5 };
    const struct {
        const int *data;
        size_t count;
    } span = { values, 2 }, wild = { (const int *)8, 2 };
    const uint64_t by_count = NVTX_ABI_ENTRY_POINTER | NVTX_ABI_ENTRY_ARRAY_BY_ENTRY;
    uint64_t shallow = STRUCT(ENTRY(INT, "data", .flags = by_count, .detail = 1), ENTRY(SIZE, "count"));
    uint64_t deep =
        STRUCT(ENTRY(INT, "data", .flags = by_count | NVTX_ABI_ENTRY_DEEP_COPY, .detail = 1), ENTRY(SIZE, "count"));
    EXPECT("data=8 count=2", BLOB(shallow, wild));
    EXPECT("data[0]=4 data[1]=5 count=2", BLOB(shallow, span), BLOB(NVTX_ABI_TYPE_REFERENCED, values));
    EXPECT("count=2 BAD", BLOB(shallow, span), BLOB(NVTX_ABI_TYPE_REFERENCED, values[0]));
    EXPECT("data[0]=4 data[1]=5 count=2", BLOB(deep, span));

    const size_t word = sizeof(size_t), links[] = { 3 * word, word, 99 * word, 42 };
    uint64_t relative = DYNAMIC(ENTRY(SIZE, "base", .flags = NVTX_ABI_ENTRY_FROM_BASE),
                                ENTRY(SIZE, "here", .flags = NVTX_ABI_ENTRY_FROM_HERE),
                                ENTRY(SIZE, "outside", .flags = NVTX_ABI_ENTRY_FROM_BASE));
    EXPECT("base=42 here=42 BAD", BLOB(relative, links));
}

static void unions_give_the_selected_member(void **state G_GNUC_UNUSED)
{
    struct {
        int kind;
        union {
            int whole;
            double real;
        } as;
        int after;
    } value = { 1, { .real = 0.5 }, 3 };
    uint64_t either = add(NVTX_ABI_SCHEMA_UNION, 0, ENTRIES(ENTRY(INT, "whole"), ENTRY(DOUBLE, "real")));
    uint64_t outside = STRUCT(ENTRY(INT, "kind"), { .type = either, .name = "as", .detail = 0 }, ENTRY(INT, "after"));
    uint64_t inside = add(NVTX_ABI_SCHEMA_TAGGED_UNION, 0, ENTRIES(ENTRY(SELECTOR, NULL), ENTRY(DOUBLE, "real")));
    EXPECT("kind=1 as.real=0.5 after=3", BLOB(outside, value));
    EXPECT("real=0.5", BLOB(inside, value));
    value.kind = 2;
    EXPECT("kind=2 after=3 BAD", BLOB(outside, value));
}

static void enumerations_give_names_flags_or_numbers(void **state G_GNUC_UNUSED)
{
    const struct nvtx_enumerator names[] = { { "READ", 1, 1 }, { "WRITE", 2, 1 }, { "BROKEN", UINT64_MAX, 0 } };
    const struct nvtx_enumeration modes = { .valid = NVTX_ABI_ENUM_HAS_ENTRIES | NVTX_ABI_ENUM_HAS_COUNT |
                                                     NVTX_ABI_ENUM_HAS_SIZE,
                                            .entries = names,
                                            .entry_count = 3,
                                            .size = 1 };
    const int8_t values[] = { 2, 3, 5, -1 };
    uint64_t mode = keep(lapse_schema_copy_enumeration(&catalog, &modes));
    uint64_t schema = STRUCT({ .type = mode, .name = "mode", .flags = NVTX_ABI_ENTRY_ARRAY_FIXED, .detail = 4 });
    EXPECT("mode[0]=WRITE mode[1]=READ|WRITE mode[2]=5 mode[3]=BROKEN", BLOB(schema, values));
}

static void an_unknown_type_loses_only_what_cannot_be_placed(void **state G_GNUC_UNUSED)
{
    const int values[] = { 1, 2, 3, 4 };
    uint64_t schema = STRUCT(ENTRY(INT, "a"), { .type = 12345, .name = "b" }, ENTRY(INT, "c"),
                             ENTRY(INT, "d", .offset = 3 * sizeof(int)));
    EXPECT("a=1 d=4 BAD", BLOB(schema, values));
}

static void a_length_past_the_blob_is_refused(void **state G_GNUC_UNUSED)
{
    uint64_t schema = DYNAMIC(ENTRY(UINT64, "n"), ENTRY(UINT64, "data", .flags = NVTX_ABI_ENTRY_ARRAY_BY_ENTRY));
    const uint64_t one_short[] = { 2, 7 }, overflowing[] = { UINT64_C(1) << 61, 7 };
    EXPECT("n=2 BAD", BLOB(schema, one_short));
    EXPECT("n=2305843009213693952 BAD", BLOB(schema, overflowing));
}

static void a_long_array_is_cut_and_what_follows_it_is_kept(void **state G_GNUC_UNUSED)
{
    static int values[1000001];
    values[1000000] = 6;
    uint64_t schema =
        STRUCT(ENTRY(INT, "data", .flags = NVTX_ABI_ENTRY_ARRAY_FIXED, .detail = 1000000), ENTRY(INT, "last"));
    assert_true(g_str_has_suffix(decode(&(struct nvtx_blob)BLOB(schema, values), 1), " data[255]=0 last=6 CUT"));
    assert_int_equal(payload.fields.count, LAPSE_MAX_ARRAY_FIELDS + 1);
}

static void a_schema_that_contains_itself_ends(void **state G_GNUC_UNUSED)
{
    uint64_t self = next_id();
    STRUCT({ .type = self, .flags = NVTX_ABI_ENTRY_ARRAY_FIXED, .detail = UINT64_C(1) << 60 },
           { .type = self, .offset = 1 });
    EXPECT("BAD", BLOB(self, self));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_lie_where_c_puts_them),
        cmocka_unit_test(packed_and_placed_members_need_no_alignment),
        cmocka_unit_test(uncommon_numbers_keep_their_values),
        cmocka_unit_test(texts_of_every_form_become_utf8),
        cmocka_unit_test(arrays_take_their_length_from_entries_blobs_or_a_zero),
        cmocka_unit_test(pointers_are_followed_only_into_blobs_or_for_deep_copy),
        cmocka_unit_test(unions_give_the_selected_member),
        cmocka_unit_test(enumerations_give_names_flags_or_numbers),
        cmocka_unit_test(an_unknown_type_loses_only_what_cannot_be_placed),
        cmocka_unit_test(a_length_past_the_blob_is_refused),
        cmocka_unit_test(a_long_array_is_cut_and_what_follows_it_is_kept),
        cmocka_unit_test(a_schema_that_contains_itself_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
