/* Reads Trace Event JSON. */
#ifndef LAPSE_READ_JSON_DOCUMENT_H
#define LAPSE_READ_JSON_DOCUMENT_H

#include "tool/read/import/import.h"

/* Whether a file that starts so may be JSON: it has a bracket, or nothing but white space so far. */
bool json_may_start_with(const GString *head);

/* Adds the file's events to the import. Returns false with its error set. `descriptor` stays the caller's. */
bool json_import(struct import *import, int descriptor);

#endif
