/* Long C++ names, shortened for people so that the function stays in sight. */
#ifndef LAPSE_OUTPUT_CPP_NAME_H
#define LAPSE_OUTPUT_CPP_NAME_H

#include <glib.h>

/* The columns that a C++ name may take where nothing else limits it. */
enum { WIDEST_CPP_NAME = 80 };

/* `text` is valid UTF-8: a name, a list or path of names, or anything else. If it is C++, this hides OpenUSD's internal
 * namespace, and fits it to `width`: first by cutting within the brackets of arguments, and then before each function.
 * A list may stay wider, and other text stays as it is. */
void cpp_name_shorten(GString *text, size_t width);

/* Where the function's own name starts, after its namespaces and class; 0 if `text` is no single C++ name. `*bytes` is
 * its length. */
size_t cpp_name_find_function(const char *text, size_t *bytes);

#endif
