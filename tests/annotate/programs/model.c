/* <lapse/lapse.h>, used rightly and wrongly. */
#include "scenario.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

#include <errno.h>

static void *end_elsewhere(void *range)
{
    lapse_thread_name_wide(L"helper");
    lapse_range_end(*(lapse_range *)range);
    return NULL;
}

static void use_objects(lapse_domain *disk)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    lapse_resource_release(lapse_resource_name(disk, lapse_object_mutex(&mutex), "queue"));
    lapse_cuda_name(lapse_object_cuda_stream((const struct CUstream_st *)5), "copies");
    lapse_lock lock = lapse_lock_create(disk, "journal");
    lapse_lock_acquire_start(lock);
    lapse_lock_acquire_failed(lock);
    lapse_lock_acquire_start(lock);
    lapse_lock_acquire_success(lock);
    lapse_lock_releasing(lock);
    lapse_lock_destroy(lock);
}

SCENARIO(scoped_process_range)
{
    for (int i = 0; i < 2; i++) {
        LAPSE_SCOPED_PROCESS_RANGE(LAPSE_GLOBAL, .message = "job", .payload = LAPSE_VALUE(i));
        if (i)
            break;
        lapse_mark(LAPSE_GLOBAL, "inside");
    }
    lapse_mark(LAPSE_GLOBAL, "after");
}

SCENARIO(everything)
{
    errno = EDOM;
    lapse_thread_name("boss");
    lapse_domain *disk = lapse_domain_create("disk");
    const lapse_category *io = lapse_category_register(disk, "io");
    {
        TRACE_SCOPE("macro");
        TRACE_MARKER("marker");
        TRACE_COUNTER_DELTA("bytes", 2);
        TRACE_COUNTER_DELTA("bytes", __builtin_nan(""));
        TRACE_COUNTER_DELTA("bytes", 3);
        LAPSE_SCOPED_RANGE(disk, .string = lapse_string_register(disk, "read"), .category = io,
                           .color = LAPSE_COLOR_TOMATO, .payload = LAPSE_VALUE(-7));
        lapse_push_wide(LAPSE_GLOBAL, L"wid\u00e9");
        lapse_pop(LAPSE_GLOBAL);
    }
    const struct lapse_value numbers[] = { LAPSE_VALUE(UINT64_MAX), LAPSE_VALUE(INT64_MIN), LAPSE_VALUE(0.1),
                                           LAPSE_VALUE(7U), LAPSE_VALUE(2.5F) };
    for (size_t i = 0; i < COUNT(numbers); i++)
        LAPSE_MARK(disk, .message = "number", .payload = numbers[i]);
    lapse_range request = lapse_range_start(disk, "request");
    use_objects(disk);
    CHECK(errno == EDOM);
    on_threads(1, end_elsewhere, &request);
    lapse_domain_destroy(disk);
}

SCENARIO(caches)
{
    lapse_domain *disk = lapse_domain_create("disk"), *net = lapse_domain_create_wide(L"net");
    CHECK(disk == lapse_domain_create("disk") && disk != net && lapse_domain_create("") == LAPSE_GLOBAL);
    const char *names[] = { "a", "b", "a" };
    const lapse_category *categories[3];
    const lapse_string *strings[3];
    lapse_category_register_many(disk, names, 3, categories);
    lapse_string_register_many(disk, names, 3, strings);
    CHECK(lapse_category_id(categories[0]) == 1 && lapse_category_id(categories[1]) == 2 &&
          categories[2] == categories[0]);
    CHECK(strings[0] == strings[2] && strings[0] != strings[1] && strings[0] == lapse_string_register_wide(disk, L"a"));
    CHECK(strings[0] != lapse_string_register(net, "a") && categories[0] != lapse_category_register(net, "a"));
    CHECK(lapse_color_find("ToMaTo") == LAPSE_COLOR_TOMATO && lapse_color_find("tomatoes") == 0);
    CHECK(LAPSE_RGB(255, 99, 71) == LAPSE_COLOR_TOMATO && LAPSE_ARGB(1, 2, 3, 4) == 0x01020304);
}

SCENARIO(checked)
{
    lapse_domain *disk = lapse_domain_create("disk"), *net = lapse_domain_create("net");
    struct lapse_attributes string = LAPSE_ATTRIBUTES(.string = lapse_string_register(disk, "text"));
    struct lapse_attributes category =
        LAPSE_ATTRIBUTES(.message = "text", .category = lapse_category_register(disk, "io"));
    lapse_range range;
    CHECK(lapse_try_mark(LAPSE_GLOBAL, &string) == LAPSE_ERROR_STRING_IN_GLOBAL_DOMAIN);
    CHECK(lapse_try_push(net, &string) == LAPSE_ERROR_FOREIGN_STRING);
    CHECK(lapse_try_range_start(net, &category, &range) == LAPSE_ERROR_FOREIGN_CATEGORY && !range.id);
    CHECK(lapse_try_mark(disk, &string) == 0 && strstr(lapse_strerror(LAPSE_ERROR_FOREIGN_CATEGORY), "category"));
    lapse_lock lock = lapse_lock_create(disk, "lock");
    CHECK(lapse_try_lock_releasing(lock) == LAPSE_ERROR_LOCK_ORDER && lapse_try_lock_acquire_start(lock) == 0);
    CHECK(lapse_try_lock_acquire_success(lock) == 0 && lapse_try_lock_destroy(lock) == LAPSE_ERROR_LOCK_ORDER);
    CHECK(lapse_try_lock_releasing(lock) == 0 && lapse_try_lock_destroy(lock) == 0);
}

SCENARIO(unchecked)
{
    lapse_domain *disk = lapse_domain_create("disk"), *net = lapse_domain_create("net");
    LAPSE_MARK(net, .message = "kept", .string = lapse_string_register(disk, "text"));
    LAPSE_MARK(net, .message = "kept", .category = lapse_category_register(disk, "io"));
    lapse_pop(net);
    lapse_range range = lapse_range_start(net, "range");
    lapse_range_end(range);
    lapse_range_end(range);
    lapse_lock lock = lapse_lock_create(net, "lock");
    lapse_lock_releasing(lock);
    lapse_domain_destroy(net);
    lapse_mark(net, "kept");
}
