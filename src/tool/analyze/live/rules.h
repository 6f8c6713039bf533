/* Holds a running recording to the rules of `--snapshot-when`, and decides which calls deserve a snapshot. */
#ifndef LAPSE_ANALYZE_LIVE_RULES_H
#define LAPSE_ANALYZE_LIVE_RULES_H

#include "tool/read/native/catalog/trigger.h"
#include "tool/read/native/follow/follower.h"

/* Calls that set off a rule are one burst while they come less than this far apart; */
#define BURST_GAP_NS INT64_C(1000000000)
/* but a burst that goes on gets another snapshot after this long. */
#define LONGEST_BURST_NS INT64_C(10000000000)

struct snapshot_rule {
    char *text;
    char *patterns[2]; /* one, for patterns_match_name() */
    bool is_for_marks;
    int64_t longer_than_ns;

    /* The rest is rules.c's. */
    bool has_seen_call; /* of a matching name */
    bool has_seen_mark;
    bool is_waiting; /* for its snapshot */
    int64_t fired_ns;
    int64_t saved_ns;
};

/* Reads "NAME>TIME", or a mark's NAME. If it returns false, there is nothing to clear. */
bool snapshot_rule_parse(struct snapshot_rule *rule, const char *text);
void snapshot_rule_clear(struct snapshot_rule *rule);

struct rule_watch {
    struct snapshot_rule *rules;
    size_t count;
    struct model *model;
    struct follower *follower;
    GArray *causes; /* of struct trigger: those that wait for a snapshot, at most one for each rule */
    struct follow_visitor visitor;
    GArray *names;  /* of struct watched_name, by the model's */
    int64_t now_ns; /* on the caller's clock, which is never 0 */
};

/* `rules` must outlast it. */
struct rule_watch *rule_watch_new(const char *folder, int64_t rank, struct snapshot_rule *rules, size_t count);
void rule_watch_free(struct rule_watch *watch);

/* Reads what is new, and adds to `causes`. */
const struct follow_status *rule_watch_poll(struct rule_watch *watch, int64_t now_ns);

/* Says that a snapshot was begun at `saved_ns`, and empties `causes`. */
void rule_watch_saved(struct rule_watch *watch, int64_t saved_ns);

#endif
