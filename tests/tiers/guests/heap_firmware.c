/* Firmware for the example's board that uses all that the heap-only tier adds, from its main loop and an interrupt. */
#include "../../../examples/firmware/board.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

enum { TRANSFERS = 50 };

static lapse_range in_flight;
static lapse_flow flow;
static volatile bool is_in_flight;

/* Looks its names up each time, so that it meets the main loop in the caches. */
static void finish_transfer(void)
{
    if (!is_in_flight)
        return;
    lapse_domain *driver = lapse_domain_create("driver");
    LAPSE_MARK(driver, .string = lapse_string_register(driver, "done"),
               .category = lapse_category_register(driver, "interrupts"));
    lapse_flow_step(flow);
    lapse_range_end(in_flight);
    lapse_domain_destroy(driver);
    is_in_flight = false;
}

static void transfer(lapse_domain *driver, lapse_lock bus, int number)
{
    LAPSE_SCOPE_WITH("transfer", LAPSE_FIELD("number", number), LAPSE_FIELD("kind", "read"));
    lapse_lock_acquire_start(bus);
    lapse_lock_acquire_success(bus);
    in_flight =
        LAPSE_RANGE_START(driver, .message = "in flight", .color = LAPSE_COLOR_TOMATO, .payload = LAPSE_VALUE(0.5F));
    flow = lapse_flow_start(driver, "request");
    __atomic_signal_fence(__ATOMIC_RELEASE);
    is_in_flight = true;
    while (is_in_flight)
        board_sleep();
    lapse_flow_end(flow);
    lapse_lock_releasing(bus);
    TRACE_SCOPE_DYNAMIC(number % 2 ? "odd" : "even");
}

int main(void)
{
    if (start_recording() != 0)
        return 1;
    lapse_domain *driver = lapse_domain_create("driver");
    lapse_lock bus = lapse_lock_create(driver, "bus");
    lapse_resource name = lapse_resource_name(driver, lapse_object_pointer(&in_flight), "descriptor");
    uint64_t start_ns = lapse_now();

    board_timer_start(1000, finish_transfer);
    lapse_scope_begin("all");
    for (int number = 0; number < TRANSFERS; number++)
        transfer(driver, bus, number);
    lapse_scope_end("all");
    board_timer_stop();

    lapse_interval_record("warm-up", "power", start_ns, start_ns + 5000);
    lapse_resource_release(name);
    lapse_lock_destroy(bus);
    return lapse_recording_stop();
}
