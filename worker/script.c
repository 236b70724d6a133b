#include "worker/script.h"

#include "worker/environment.h"

static void append_word(GString *script, const char *before, const char *word)
{
    char *quoted = g_shell_quote(word);
    g_string_append_printf(script, "%s%s", before, quoted);
    g_free(quoted);
}

/* One folder for each folder of each cache, so the target's use of disk is bounded like ours. */
char *script_target(const struct job *job)
{
    char *place = g_strconcat(g_get_host_name(), ":", job->checkout, NULL);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    char *target = g_strdup_printf("%s/%.16s", job->launcher->folder, digest);
    g_free(digest);
    g_free(place);
    return target;
}

/* Starts a script in which $b is the build's folder. */
static GString *begin(const struct job *job)
{
    GString *script = g_string_new(NULL);
    char *target = script_target(job);
    append_word(script, "b=", target);
    g_free(target);
    return g_string_append(script, "; ");
}

char *script_prepare(const struct job *job)
{
    GString *script = begin(job);
    append_word(script, "grep -s ", job->entry.id);
    g_string_append(script, " \"$b.id\" && [ -d \"$b\" ] || { rm -rf \"$b\" \"$b.id\" && mkdir -p \"$b\"; }");
    return g_string_free(script, FALSE);
}

char *script_stamp(const struct job *job)
{
    GString *script = begin(job);
    append_word(script, "echo ", job->entry.id);
    return g_string_free(g_string_append(script, " >\"$b.id\""), FALSE);
}

static void append_clear(GString *script, const char *run_id)
{
    g_string_append_printf(script,
                           "for i in 1 2 3 4 5 6 7 8; do p=$(grep -ls HEISEN_RUN=%s /proc/[0-9]*/environ); "
                           "[ -n \"$p\" ] || break; "
                           "for f in $p; do f=${f#/proc/}; kill -9 \"${f%%/*}\" 2>/dev/null; done; done; "
                           "rm -rf \"$b.%s\"",
                           run_id, run_id);
}

char *script_clear(const struct job *job, const char *run_id)
{
    GString *script = begin(job);
    append_clear(script, run_id);
    return g_string_free(script, FALSE);
}

static void append_setting(GString *script, const char *name, const char *value, const char *target)
{
    append_word(script, " ", name);
    g_string_append_c(script, '=');
    char **pieces = environment_split(value, target);
    for (char **piece = pieces; *piece; piece++) {
        if (piece > pieces)
            append_word(script, "\"$(printenv ", name);
        append_word(script, piece > pieces ? ")\"" : "", *piece);
    }
    g_strfreev(pieces);
}

static void append_environment(GString *script, const struct job *job, const char *run_id)
{
    json_t *settings = json_object_get(job->test, "env"), *setting;
    char *target = script_target(job);
    const char *name;
    g_string_append(script, "env");
    json_object_foreach (settings, name, setting)
        if (json_is_null(setting))
            append_word(script, " -u ", name);
    g_string_append_printf(script, " TMPDIR=\"$b.%s\"", run_id);
    json_object_foreach (settings, name, setting)
        if (json_is_string(setting))
            append_setting(script, name, json_string_value(setting), target);
    append_word(script, " HEISEN_PLATFORM=", json_get_text(job->message, "platform", ""));
    g_string_append_printf(script, " HEISEN_CHECKOUT=\"$b\" HEISEN_SLOT=%d HEISEN_RUN=%s", job->slot->number,
                           run_id);
    g_free(target);
}

char *script_run(const struct job *job, char **argv, const char *run_id)
{
    GString *script = begin(job);
    g_string_append_printf(script, "mkdir \"$b.%s\" && ", run_id);
    append_word(script, "cd \"$b\"/", json_get_text(job->source, "folder", ""));
    g_string_append(script, " || exit; ");
    append_environment(script, job, run_id);
    for (char **argument = argv; *argument; argument++)
        append_word(script, " ", *argument);
    g_string_append(script, " </dev/null 2>&1; s=$?; ");
    append_clear(script, run_id);
    g_string_append_printf(script, "; printf '\\n%s %%s\\n' $s", run_id);
    return g_string_free(script, FALSE);
}
