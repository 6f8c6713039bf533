/* The sampled functions as a report's options ask for them: chosen, sorted and cut. The functions view and
 * <lapse/report.h> take their rows from here. */
#ifndef LAPSE_OUTPUT_VIEWS_FUNCTION_LIST_H
#define LAPSE_OUTPUT_VIEWS_FUNCTION_LIST_H

#include "tool/analyze/sample_profile.h"
#include "tool/output/report.h"

struct function_list {
    struct sample_profile *profile;
    GArray *ids; /* of the functions, in order */
    guint all;   /* how many there were before --top */
    bool
        is_chosen; /* --name chose functions. Otherwise it chose the scopes whose samples count, as it does elsewhere */
};

/* Walks the selection. */
bool function_list_open(struct function_list *list, struct selection *selection, const struct report_options *options,
                        bool has_details, GError **error);
void function_list_close(struct function_list *list);

#endif
