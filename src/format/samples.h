/* The entries of sample blocks, which docs/format.md specifies under "Samples".
 *
 * A *segment* is the blocks of one stream and lane. It defines every name and stack that it uses, so a ring can drop
 * its oldest. Most of it is *tables* of numbers, whose rows count from 1 and refer to one another:
 *
 *   sample → thread → texts
 *          → stack → the stack of its callers
 *                  → frame → function → texts
 *
 * An entry adds rows to a table. It holds their count, and then each column as a text of signed steps from the row
 * before. A later release may add columns at the end. */
#ifndef LAPSE_FORMAT_SAMPLES_H
#define LAPSE_FORMAT_SAMPLES_H

/* The type of a table's entry is LAPSE_ENTRY_FIRST_TABLE plus this. Each refers only to those before it, and to its own
 * earlier rows. */
enum lapse_sample_table {
    LAPSE_TABLE_FUNCTIONS,
    LAPSE_TABLE_FRAMES,
    LAPSE_TABLE_STACKS,
    LAPSE_TABLE_THREADS,
    LAPSE_TABLE_SAMPLES,
    LAPSE_SAMPLE_TABLES,
};

enum { LAPSE_FUNCTION_NAME, LAPSE_FUNCTION_MODULE, LAPSE_FUNCTION_FILE, LAPSE_FUNCTION_LINE, LAPSE_FUNCTION_COLUMNS };
enum { LAPSE_FRAME_FUNCTION, LAPSE_FRAME_FILE, LAPSE_FRAME_LINE, LAPSE_FRAME_IS_INLINED, LAPSE_FRAME_COLUMNS };
enum { LAPSE_STACK_CALLERS, LAPSE_STACK_FRAME, LAPSE_STACK_COLUMNS };
enum {
    LAPSE_THREAD_PID,
    LAPSE_THREAD_PROCESS_START,
    LAPSE_THREAD_PROGRAM,
    LAPSE_THREAD_COMMAND,
    LAPSE_THREAD_TID,
    LAPSE_THREAD_NAME,
    LAPSE_THREAD_STREAM,
    LAPSE_THREAD_COLUMNS,
};
enum {
    LAPSE_SAMPLE_THREAD,
    LAPSE_SAMPLE_TIME,
    LAPSE_SAMPLE_STACK,
    LAPSE_SAMPLE_WEIGHT,
    LAPSE_SAMPLE_FLAGS,
    LAPSE_SAMPLE_COLUMNS,
};

enum lapse_sample_flag { LAPSE_SAMPLE_CUT = 1, LAPSE_SAMPLE_IN_KERNEL = 2 };

enum { LAPSE_MOST_SAMPLE_COLUMNS = LAPSE_THREAD_COLUMNS, LAPSE_MAX_STACK_FRAMES = 4096 };

#endif
