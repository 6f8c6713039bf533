/* The functions of a binary, as its symbol table and its unwind table give them. */
#ifndef LAPSE_SAMPLE_SYMBOLS_H
#define LAPSE_SAMPLE_SYMBOLS_H

#include "tool/sample/binary/extents.h"

#include <elfutils/libdwfl.h>

struct function_symbol {
    struct extent extent;
    const char *name; /* mangled; NULL for a function that only the unwind table knows */
    int obscurity;    /* of several names for one address, the least obscure is kept */
};

/* Returns a sorted table of `struct function_symbol`. Its names last as long as the module. */
GArray *symbols_read(Dwfl_Module *module);

/* The name by which a function is shown: demangled, with no parameters, and without the suffix of a part or a copy that
 * the compiler made, such as ".cold". Free it. */
char *symbol_display_name(const char *mangled);

#endif
