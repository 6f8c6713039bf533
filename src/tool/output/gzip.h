/* A stream that compresses what is written to it. */
#ifndef LAPSE_OUTPUT_GZIP_H
#define LAPSE_OUTPUT_GZIP_H

#include <stdio.h>

/* Writes to the descriptor of `target`, which stays open. Check ferror() and fclose(). Returns NULL with errno set. */
FILE *gzip_stream(FILE *target);

#endif
