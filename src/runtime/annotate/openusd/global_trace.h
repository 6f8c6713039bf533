/* OpenUSD's PXR_ENABLE_GLOBAL_TRACE, which records from the start and prints a report at exit. */
#ifndef LAPSE_ANNOTATE_OPENUSD_GLOBAL_TRACE_H
#define LAPSE_ANNOTATE_OPENUSD_GLOBAL_TRACE_H

/* Does nothing unless the variable is true. It loads a library, so call it from a constructor. */
void lapse_global_trace_resolve(void);

#endif
