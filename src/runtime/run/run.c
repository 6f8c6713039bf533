/* Tells which run a process belongs to. */
#include "runtime/run/run.h"

#include "format/units.h"
#include "runtime/os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

bool lapse_run_id_inherited(char id[LAPSE_RUN_ID_BYTES])
{
    const char *given = lapse_os_setting("LAPSE_RUN");
    if (given)
        snprintf(id, LAPSE_RUN_ID_BYTES, "%s", given);
    return given || lapse_run_job(id, LAPSE_RUN_ID_BYTES);
}

void lapse_run_id_fresh(char id[LAPSE_RUN_ID_BYTES])
{
    snprintf(id, LAPSE_RUN_ID_BYTES, "%016" PRIx64, lapse_os_random());
}

void lapse_run_id_by_ancestry(char id[LAPSE_RUN_ID_BYTES], const char *output)
{
    struct lapse_os_lineage lineage = lapse_os_lineage(0);
    while (lineage.parent_id && lapse_os_started_with(lineage.parent_id, "LAPSE_OUTPUT", output))
        lineage = lapse_os_lineage(lineage.parent_id);
    char boot_id[LAPSE_OS_BOOT_ID_BYTES];
    lapse_os_boot_id(boot_id);
    if (lineage.start_time)
        snprintf(id, LAPSE_RUN_ID_BYTES, "%s:%" PRIu32 ":%" PRIu64, boot_id, lineage.id, lineage.start_time);
    else
        lapse_run_id_fresh(id);
}

int lapse_size_parse(const char *text, uint64_t *bytes)
{
    if (*text < '0' || *text > '9')
        return -EINVAL;
    char *unit;
    uint64_t number = strtoull(text, &unit, 10);
    int letter = *unit | 0x20;
    unsigned shift = letter == 'k' ? 10 : letter == 'm' ? 20 : letter == 'g' ? 30 : 0;
    if (shift)
        unit += unit[1] == 'i' ? 2 : 1;
    if (*unit == 'B' || *unit == 'b')
        unit++;
    if (*unit || !number)
        return -EINVAL;
    if (number > (uint64_t)INT64_MAX >> shift)
        return -ERANGE;
    *bytes = number << shift;
    return 0;
}

/* strtod() would take its decimal point from the program's locale. */
int lapse_duration_parse(const char *text, uint64_t *ns)
{
    double digits = 0, scale = 1;
    bool has_digit = false, has_point = false;
    for (; (*text >= '0' && *text <= '9') || (*text == '.' && !has_point); text++) {
        scale *= has_point ? 10 : 1;
        digits = *text == '.' ? digits : 10 * digits + (*text - '0');
        has_point |= *text == '.';
        has_digit |= *text != '.';
    }
    double exact_ns = digits / scale * lapse_unit_ns(text) + 0.5;
    if (!has_digit || (!lapse_unit_ns(text) && (*text || digits)))
        return -EINVAL;
    if (!(exact_ns < 9e18))
        return -ERANGE;
    *ns = (uint64_t)exact_ns;
    return 0;
}
