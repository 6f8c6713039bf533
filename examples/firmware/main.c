/* A pulse detector. An interrupt samples a signal 200 times a second; the main loop takes the samples in windows,
 * removes spikes with a median filter, and counts the pulses that are left. */
#include "board.h"

#include <lapse/lapse.h>
#include <lapse/trace.h>

enum { SAMPLE_HZ = 200, SAMPLES = 400, WINDOW = 20, TAPS = 5, PULSE_PERIOD = 50, THRESHOLD = 500 };

static int samples[SAMPLES];
static volatile size_t sample_count;

/* Stands in for a converter: a square wave with noise, and a spike in every seventh sample. */
static int read_sensor(size_t index)
{
    static uint32_t noise = 1;
    noise = noise * 1664525 + 1013904223;
    bool is_high = index % PULSE_PERIOD >= PULSE_PERIOD / 2 || index % 7 == 0;
    return (is_high ? 2 * THRESHOLD : 0) + (int)(noise >> 26);
}

static void take_sample(void)
{
    size_t index = sample_count;
    if (index == 0)
        lapse_thread_name_wide(L"timer");
    TRACE_FUNCTION();
    samples[index] = read_sensor(index);
    sample_count = index + 1;
    if (sample_count == SAMPLES)
        board_timer_stop();
}

static void wait_for_samples(size_t count)
{
    TRACE_FUNCTION();
    while (sample_count < count)
        continue;
}

static int median_up_to(size_t last)
{
    TRACE_SCOPE("median");
    int sorted[TAPS];
    for (size_t i = 0; i < TAPS; i++) {
        int sample = i <= last ? samples[last - i] : 0;
        size_t place = i;
        for (; place && sorted[place - 1] > sample; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = sample;
    }
    return sorted[TAPS / 2];
}

static void find_pulses(size_t first)
{
    TRACE_FUNCTION();
    static bool was_high;
    for (size_t i = first; i < first + WINDOW; i++) {
        bool is_high = median_up_to(i) > THRESHOLD;
        if (is_high && !was_high) {
            TRACE_MARKER("pulse");
            TRACE_COUNTER_DELTA("pulses", 1);
        }
        was_high = is_high;
    }
}

int main(void)
{
    if (start_recording() != 0)
        return 1;
    lapse_thread_name("main loop");

    lapse_push(LAPSE_GLOBAL, "measurement");
    board_timer_start(SAMPLE_HZ, take_sample);
    for (size_t first = 0; first < SAMPLES; first += WINDOW) {
        wait_for_samples(first + WINDOW);
        find_pulses(first);
    }
    lapse_pop(LAPSE_GLOBAL);
    return lapse_recording_stop();
}
