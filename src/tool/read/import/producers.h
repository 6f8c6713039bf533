/* What particular programs mean by what they write. docs/import-export.md lists these habits.
 *
 * A file need not say who wrote it, or may say so only at its end. So a habit is known by the shape of an event, or by
 * the names of a thread and its process. */
#ifndef LAPSE_READ_IMPORT_PRODUCERS_H
#define LAPSE_READ_IMPORT_PRODUCERS_H

#include "tool/read/import/phases.h"

/* Rewrites an event as what it stands for. Returns false if it only restates others, and is to be left out. */
bool producers_adjust_event(struct import *import, struct parsed_event *parsed);

/* Once all names are known, marks the threads that are a device's or a restatement. */
void producers_judge_threads(struct import *import);

/* The label of that name in the domain of GPUs. */
uint32_t producers_device_label(struct import *import, uint32_t label);

#endif
