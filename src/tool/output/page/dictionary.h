/* The texts, names and looks that a page refers to by number. Each is written once, on first use.
 *
 * When its allowance is spent, the dictionary answers 0, which stands for "left out" in each of the three lists. */
#ifndef LAPSE_OUTPUT_PAGE_DICTIONARY_H
#define LAPSE_OUTPUT_PAGE_DICTIONARY_H

#include "tool/output/json.h"
#include "tool/read/event.h"

struct dictionary;

struct dictionary *dictionary_new(const struct model *model, size_t allowance_bytes);
void dictionary_free(struct dictionary *dictionary);

/* `text` must last as long as the model. */
uint32_t dictionary_text(struct dictionary *dictionary, const char *text);
uint32_t dictionary_name(struct dictionary *dictionary, uint32_t name);
/* A look is a label with the category and colour of `attributes`, which may be NULL. */
uint32_t dictionary_look(struct dictionary *dictionary, uint32_t label, const struct attributes *attributes);

/* What dictionary_append() would write, less its keys. */
size_t dictionary_bytes(const struct dictionary *dictionary);
/* Writes the members "texts", "names" and "looks". */
void dictionary_append(const struct dictionary *dictionary, json_writer *json);

#endif
