/* Finds out whether the file system's locks tell the ranks of a run that another is still writing.
 *
 * They don't on Lustre with `noflock` or `localflock`, or on NFS with `nolock`. To pack the folder there would delete
 * files that are being written. So each `lapse record` of a run keeps a locked file in it. One that meets another's
 * file, but not its lock, marks the folder as one that must not be packed. Call these under the folder's lock. */
#ifndef LAPSE_CLI_RECORD_PRESENCE_H
#define LAPSE_CLI_RECORD_PRESENCE_H

#include <stdbool.h>

/* Zero-initialise it. */
struct presence {
    char *path;
    int descriptor;
};

void presence_announce(struct presence *presence, const char *folder);
/* Does nothing if it was not announced. */
void presence_withdraw(struct presence *presence);

/* A `lapse record` that was killed leaves its file, and is taken for one whose lock can't be seen. */
bool presence_trusts_locks(const char *folder);

#endif
