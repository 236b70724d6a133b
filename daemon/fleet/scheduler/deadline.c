#include "daemon/fleet/scheduler/deadline.h"

#include <signal.h>

enum { TIMEOUT_COMMAND_STATUS = 124 };
static const double SLACK = 2;

static const char WORDS_OF_TIME[] =
    "(?i)time[ds]?[ _-]?out|deadline|elapsed|overdue|latency|duration|time[ _-]?limit|watchdog|alarm clock"
    "|too (slow|long|late)|(?<![a-z])(took|in time)(?![a-z])|(longer|slower) than"
    "|(within|after|under|exceed\\w*( of)?|[<>]=?) ?(\\d[\\d.]*|<?[A-Z#]>?) ?([mun]?s|(milli|micro)?sec(ond)?s?)\\b"
    "|_[mun]s\\b[^<>]{0,40}[<>]";

static bool all_speak_of_time(const GPtrArray *failures)
{
    for (guint i = 0; i < failures->len; i++) {
        const struct failure *failure = failures->pdata[i];
        if (!g_str_equal(failure->kind, "timeout") &&
            !g_regex_match_simple(WORDS_OF_TIME, failure->weak ? failure->excerpt : failure->line, 0, 0))
            return false;
    }
    return true;
}

/* heisen's own timeout does not count the time for which it holds a thread. */
bool deadline_is_named(const struct failed_run *run)
{
    const struct scan_context *context = &run->context;
    if (context->timed_out)
        return false;
    return context->signal == SIGALRM || context->exit_code == TIMEOUT_COMMAND_STATUS ||
           (all_speak_of_time(run->printed) && all_speak_of_time(run->filed));
}

/* A pause that loses a wakeup also ends at a deadline, but long after the thread was let go. */
bool deadline_was_missed(const struct failed_run *run, double usual_seconds)
{
    return deadline_is_named(run) &&
           (usual_seconds <= 0 || run->seconds <= SLACK * (usual_seconds + run->held_seconds));
}
