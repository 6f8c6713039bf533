/* The layer that writes a readable log to standard error. */
#ifndef LAPSE_ANNOTATE_SPAN_LOG_H
#define LAPSE_ANNOTATE_SPAN_LOG_H

/* Adds it if LAPSE_LOG asks for that. */
void lapse_log_resolve(void);

#endif
