/* The only process of an emulated machine. It traces the commands of /plan.json, and prints a line for each run. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <termios.h>
#include <unistd.h>

#include "base/process/runner.h"

enum { TIMEOUT_S = 120 };

struct command {
    const char *name;
    json_t *argv;
    int runs;
    struct job_tracing tracing;
};

static const struct field command_fields[] =
    FIELDS(struct command, name, argv, runs, NESTED(tracing, job_tracing_fields));

static void run_once(struct runner *runner, const struct command *command, int run)
{
    json_t *request =
        record_encode(&(struct trace_request){command->tracing, run, "/work"}, trace_request_fields);
    char *request_text = json_dumps(request, 0);
    struct process_spec spec = {json_to_strv(command->argv), (char *[]){"GOMAXPROCS=4", NULL}, "/work",
                                .timeout_s = TIMEOUT_S, .trace_request = request_text};
    struct outcome outcome = {.exit_code = -1};
    struct error err;
    char *output =
        runner_run(&outcome, runner, &spec, &err) < 0 ? g_strdup(err.message) : runner_output(runner);
    json_t *line = json_pack("{s:s,s:i,s:i,s:s,s:o?}", "name", command->name, "exit_code", outcome.exit_code,
                             "signal", outcome.signal, "output", output, "report",
                             json_loads(runner_trace_report(runner), 0, NULL));
    json_dumpf(line, stdout, 0);
    puts("");
    json_decref(line);
    g_free(output);
    g_strfreev(spec.argv);
    free(request_text);
    json_decref(request);
}

int main(void)
{
    struct runner *runner;
    struct error err;
    if (getpid() != 1 || mount("proc", "/proc", "proc", 0, NULL) < 0 ||
        mount("dev", "/dev", "devtmpfs", 0, NULL) < 0 || runner_new(&runner, NULL, NULL, &err) < 0)
        return 1;
    json_t *plan = json_load_file("/plan.json", 0, NULL);
    JSON_EACH (entry, plan) {
        struct command command = {0};
        record_decode(&command, command_fields, entry);
        for (int run = 0; run < command.runs; run++)
            run_once(runner, &command, run);
    }
    json_decref(plan);
    runner_free(runner);
    fflush(stdout);
    tcdrain(STDOUT_FILENO);
    return 0;
}
