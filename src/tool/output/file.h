/* An output file that appears whole or not at all, and never takes the place of an input. */
#ifndef LAPSE_OUTPUT_FILE_H
#define LAPSE_OUTPUT_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

struct output_file;

/* Prepares to write `path`, which stays as it is until the commit. "-" is standard output; that, a pipe and a device
 * are written directly. Refuses a path that is one of `inputs`, or lies in one that is a folder. */
struct output_file *output_file_create(const char *path, const char *const *inputs, size_t count, GError **error);

/* Where to write. Don't close it. A failed write need not be checked: the commit reports it. */
FILE *output_file_stream(const struct output_file *file);

/* Each frees `file`. A commit that fails leaves the path as it was, as a discard does. */
bool output_file_commit(struct output_file *file, GError **error);
void output_file_discard(struct output_file *file);

/* A stream that gzips into the descriptor of `target`, which stays open. Check ferror() and fclose(). Returns NULL
 * with errno set. */
FILE *gzip_stream(FILE *target);

#endif
