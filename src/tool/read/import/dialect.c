/* The format can only name the colours that Chrome's viewer reserves. These are a subset that covers their range. */
#include "tool/read/import/dialect.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *name;
    uint8_t rgb[3];
} cnames[] = {
    { "black", { 0, 0, 0 } },
    { "grey", { 221, 221, 221 } },
    { "white", { 255, 255, 255 } },
    { "yellow", { 255, 255, 0 } },
    { "olive", { 100, 100, 0 } },
    { "good", { 0, 125, 0 } },
    { "bad", { 180, 125, 0 } },
    { "terrible", { 180, 0, 0 } },
    { "generic_work", { 125, 125, 125 } },
    { "thread_state_uninterruptible", { 182, 125, 143 } },
    { "thread_state_iowait", { 255, 140, 0 } },
    { "thread_state_running", { 126, 200, 148 } },
    { "thread_state_runnable", { 133, 160, 210 } },
    { "thread_state_unknown", { 199, 155, 125 } },
    { "background_memory_dump", { 0, 180, 180 } },
    { "light_memory_dump", { 0, 0, 180 } },
    { "detailed_memory_dump", { 180, 0, 180 } },
    { "vsync_highlight_color", { 0, 0, 255 } },
    { "rail_response", { 67, 135, 253 } },
    { "rail_animation", { 244, 74, 63 } },
    { "rail_idle", { 238, 142, 0 } },
    { "rail_load", { 13, 168, 97 } },
    { "cq_build_running", { 255, 255, 119 } },
    { "cq_build_passed", { 153, 238, 102 } },
    { "cq_build_failed", { 238, 136, 136 } },
};

uint32_t color_of_cname(const char *cname)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cnames); i++) {
        const uint8_t *rgb = cnames[i].rgb;
        if (strcmp(cname, cnames[i].name) == 0)
            return 0xFF000000U | (uint32_t)rgb[0] << 16 | (uint32_t)rgb[1] << 8 | rgb[2];
    }
    return 0;
}

const char *nearest_cname(uint32_t color)
{
    const char *nearest = NULL;
    int least = G_MAXINT;
    for (size_t i = 0; i < G_N_ELEMENTS(cnames); i++) {
        int distance = 0;
        for (int channel = 0; channel < 3; channel++) {
            int difference = (int)(color >> (16 - 8 * channel) & 0xFF) - cnames[i].rgb[channel];
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = cnames[i].name;
        }
    }
    return nearest;
}
