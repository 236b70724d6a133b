#include "worker/run/script.h"

#include <string.h>

#include "base/protocol.h"
#include "worker/linux/pressure.h"
#include "worker/run/windows.h"
#include "worker/toolchains/go_env.h"

enum { NAME_DIGITS = 16 };

static void append_word(GString *script, const char *before, const char *word)
{
    char *quoted = g_shell_quote(word);
    g_string_append_printf(script, "%s%s", before, quoted);
    g_free(quoted);
}

/* Targets name things after our own folders, so their use of disk is bounded like ours, and a worker clears
 * up after one that was killed. Free with g_free(). */
static char *name_after(const char *path)
{
    char *place = g_strconcat(g_get_host_name(), ":", path, NULL);
    char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    name[NAME_DIGITS] = '\0';
    g_free(place);
    return name;
}

char *script_target(const struct task *task)
{
    char *name = name_after(task->checkout), *target = g_build_filename(task->launcher->folder, name, NULL);
    g_free(name);
    return target;
}

char *script_run_name(const struct task *task)
{
    return name_after(task->slot->scratch);
}

/* Kills what has $r in its environment, a few times over in case it forks. With no /proc, ps shows environments. */
static const char KILL_NAMED[] =
    "for i in 1 2 3 4 5 6 7 8; do if [ -e /proc/self/environ ]; then "
    "p=$(grep -ls HEISEN_RUN=$r /proc/[0-9]*/environ); else "
    "p=$(ps axeww 2>/dev/null | grep \"[H]EISEN_RUN=$r\" | while read -r f _; do echo \"$f\"; done); fi; "
    "[ -n \"$p\" ] || break; "
    "for f in $(echo \"$p\"); do f=${f#/proc/}; kill -9 \"${f%/*}\" 2>/dev/null; done; done; ";

/* Goes before a test, which then notes its id and, if it can, leads a process group. That reaches processes whose
 * environment was cleared, or cannot be read. */
static const char NOTE_ID[] = "$(command -v setsid) sh -c 'echo $$ $PPID >\"$0\"; exec \"$@\"' \"$t.pid\" ";

/* Kills the test's group, and leaves the id of the script that started it in $g. In Git's shell, only taskkill
 * knows the children of a Windows program. */
static const char KILL_NOTED[] =
    "g=; if [ -s \"$t.pid\" ] && read -r p g <\"$t.pid\"; then "
    "if [ -e /proc/$p/winpid ]; then taskkill //F //T //PID \"$(cat /proc/$p/winpid)\"; fi; "
    "kill -s KILL -- -$p; fi >/dev/null 2>&1; rm -f \"$t.pid\"; ";

/* Without setsid, the test is in the group that the server made for the script. */
static const char KILL_SCRIPT[] = "[ -z \"$g\" ] || { kill -9 $p; kill -s KILL -- -$g; } 2>/dev/null; ";

/* Starts a script in which $b is the build's folder, $r the run's name and $t its temporary folder. */
static GString *begin(const struct task *task)
{
    GString *script = g_string_new(NULL);
    char *target = script_target(task), *name = script_run_name(task);
    append_word(script, "b=", target);
    g_string_append_printf(script, "; r=%s; t=\"${b%%/*}/$r.tmp\"; ", name);
    g_free(name);
    g_free(target);
    return script;
}

/* ssh gives the line to the user's login shell, so that only starts sh. Within single quotes, fish still reads a
 * backslash and csh an exclamation mark. */
static char *finish(GString *script, const char *end)
{
    GString *line = g_string_new("exec sh -c '");
    for (const char *at = g_string_append(script, end)->str; *at; at++)
        if (strchr("'\\!", *at))
            g_string_append_printf(line, "'\\%c'", *at);
        else
            g_string_append_c(line, *at);
    g_string_free(script, TRUE);
    return g_string_free(g_string_append_c(line, '\''), FALSE);
}

char *script_prepare(const struct task *task)
{
    GString *script = g_string_append(begin(task), KILL_NAMED);
    /* An id that was noted before the target restarted is now some other process's. */
    g_string_append(script, "rm -f \"$t.pid\"; ");
    append_word(script, "[ -d \"$b\" ] && grep -s ", task->hold.id);
    return finish(script, " \"$b.id\" || { rm -rf \"$b\" \"$b.id\" && mkdir -p \"$b\"; }");
}

char *script_stamp(const struct task *task)
{
    GString *script = begin(task);
    append_word(script, "echo ", task->hold.id);
    return finish(script, " >\"$b.id\"");
}

char *script_kill(const struct task *task)
{
    GString *script = begin(task);
    g_string_append_printf(script, "%s%s%s", KILL_NOTED, KILL_SCRIPT, KILL_NAMED);
    return finish(script, "true");
}

static void append_enter(GString *script, const struct task *task)
{
    append_word(script, "cd \"$b\"/", task->job.source.folder);
}

/* Files are stamped by a clock that moves once a tick, and BusyBox's find compares whole seconds. So this waits until
 * a new file counts as newer than the mark. */
static const char MARK_START[] =
    "echo >\"$t.start\"; for i in 0.02 0.1 0.2 0.3 0.5 1 1; do sleep $i; echo >\"$t.now\"; "
    "[ -z \"$(find \"$t.now\" -newer \"$t.start\")\" ] || break; done 2>/dev/null; rm -f \"$t.now\"; ";

char *script_collect(const struct task *task, bool from_tmp)
{
    GString *script = begin(task);
    if (from_tmp)
        g_string_append(script, "cd \"$t\"");
    else
        append_enter(script, task);
    /* A small tar cannot read a list of names. */
    g_string_append_printf(script,
                           " && set -- . -type f -newer \"$t.start\" -size -%dc && "
                           "if tar -cf - -T /dev/null >/dev/null 2>&1; then find \"$@\" | tar -cf - -T -; "
                           "else find \"$@\" -exec tar -cf - {} +; fi | head -c %d",
                           PROTOCOL_MAX_BODY_BYTES, SCRIPT_MAX_COLLECTED_BYTES);
    return finish(script, "");
}

static void append_inherited(GString *script, const char *name)
{
    append_word(script, "\"$(printenv ", name);
    if (go_env_is_saved(name))
        append_word(script, " | grep . || GOTOOLCHAIN=local go 2>/dev/null env ", name);
    g_string_append(script, ")\"");
}

static void append_setting(GString *script, const char *name, const char *value, const char *target)
{
    append_word(script, " ", name);
    g_string_append_c(script, '=');
    char **pieces = task_split_setting(value, target);
    for (char **piece = pieces; *piece; piece++) {
        if (piece > pieces)
            append_inherited(script, name);
        append_word(script, "", *piece);
    }
    g_strfreev(pieces);
}

static void append_environment(GString *script, const struct task *task)
{
    json_t *settings = task->job.test.env, *setting;
    char *target = script_target(task);
    const char *name;
    g_string_append(script, "env");
    json_object_foreach (settings, name, setting)
        if (json_is_null(setting))
            append_word(script, " -u ", name);
    g_string_append(script, " TMPDIR=\"$t\"");
    json_object_foreach (settings, name, setting)
        if (json_is_string(setting))
            append_setting(script, name, json_string_value(setting), target);
    g_string_append_printf(script, " HEISEN_CHECKOUT=\"$b\" HEISEN_SLOT=%d HEISEN_RUN=$r",
                           task->slot->number);
    g_free(target);
}

/* Pins the shell to one of its first range of cores, by the slot's number in $c. Android's taskset takes only a
 * hexadecimal mask. */
static const char PIN[] =
    "l=$(grep Cpus_allowed_list /proc/self/status) && l=${l##*[!0-9,-]} && l=${l%%,*} && "
    "c=$((${l%-*} + c % (${l#*-} - ${l%-*} + 1))) && m=$((1 << c % 4)) && "
    "while [ $c -ge 4 ]; do m=${m}0; c=$((c - 4)); done && taskset -p $m $$ >/dev/null && ";

/* Starts $n busy loops for each core. They end when the shell does, even if the connection was lost. */
static const char CONTEND[] = "c=$(nproc) && n=$((n * c)) && while [ $n -gt 0 ]; do n=$((n - 1)); "
                              "while kill -0 $$; do :; done </dev/null >/dev/null 2>&1 & done && ";

/* Leaves the script at the start of a command, which gets the pressure. A target that cannot apply it runs
 * nothing, since the run would be counted under its scenario. */
static void append_pressure(GString *script, const struct task *task)
{
    struct job_pressure wanted = pressure_read(task->job.test.host);
    if (wanted.pin)
        g_string_append_printf(script, "c=%d && %s", task->slot->number, PIN);
    if (wanted.contention)
        g_string_append_printf(script, "n=%d && %s", wanted.contention, CONTEND);
    g_string_append_printf(script, "%s || { echo it cannot apply host pressure; exit 1; }; ",
                           wanted.nice ? "nice -n 1 true" : "true");
    if (wanted.nice)
        g_string_append_printf(script, "nice -n %d ", wanted.nice);
}

/* Git's shell would otherwise take cmd's options, and parts of the command, for paths to convert. */
static void append_windows_variables(GString *script, const char *line)
{
    append_word(script, " " WINDOWS_COMMAND "=", line);
    g_string_append(script,
                    " " WINDOWS_TEMP "=\"$(cygpath -w \"$t\" 2>/dev/null || printf %s \"$t\" | tr / '\\\\')\""
                    " MSYS2_ARG_CONV_EXCL='*' MSYS2_ENV_CONV_EXCL=" WINDOWS_COMMAND);
}

char *script_run(const struct task *task, char **argv, const char *windows_line, const char *label)
{
    GString *script = g_string_append(begin(task), "rm -rf \"$t\" && mkdir \"$t\" && ");
    append_enter(script, task);
    g_string_append(script, " || exit; ");
    if (task_collects(task))
        g_string_append(script, MARK_START);
    append_pressure(script, task);
    append_environment(g_string_append(script, NOTE_ID), task);
    if (windows_line)
        append_windows_variables(script, windows_line);
    for (char **argument = argv; *argument; argument++)
        append_word(script, " ", *argument);
    g_string_append_printf(script, " </dev/null 2>&1; s=$?; %s%s", KILL_NOTED, KILL_NAMED);
    append_word(script, "printf %s ", label);
    return finish(script, "$s");
}
