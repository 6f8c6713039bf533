/* How a program under `lapse record --functions` learns the names of its functions.
 *
 * Once for each binary, it connects to the abstract socket that the variable names, and sends a question along with a
 * descriptor of the binary. The answer is a descriptor of a file that holds a table of names. */
#ifndef LAPSE_RUN_FUNCTION_NAMES_H
#define LAPSE_RUN_FUNCTION_NAMES_H

#include "runtime/os/path.h"

#include <stdint.h>

/* A key of LAPSE_FUNCTIONS_KEY_BYTES, and then the socket's name. Any user can see that name, but not the key. */
#define LAPSE_FUNCTIONS_VARIABLE "LAPSE_FUNCTIONS"

enum { LAPSE_FUNCTIONS_KEY_BYTES = 16 };

struct lapse_functions_question {
    char key[LAPSE_FUNCTIONS_KEY_BYTES];
    char path[LAPSE_PATH_BYTES]; /* where the binary was, for finding its separate debug file */
};

struct lapse_named_function {
    uint64_t address; /* as the linker gave it */
    /* Offsets of terminated texts, from the start of the table. An empty name says to leave the function out. */
    uint32_t name;
    uint32_t file;
    uint32_t line;
    uint32_t label; /* 0, for the program to fill in its own copy */
};

/* The texts follow the functions, which are in order of address. */
struct lapse_function_table {
    uint64_t count;
    struct lapse_named_function functions[];
};

#endif
