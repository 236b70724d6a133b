#include "cli/commands/triage_actions.h"

#include <string.h>

#include "cli/client/connection.h"
#include "cli/output/print.h"

static const struct wording {
    const char *action, *done, *planned;
} wordings[] = {
    {"file", "Filed", "Would file"},
    {"found", "Found already filed"},
    {"update", "Updated", "Would update"},
    {"comment", "Commented on", "Would comment on"},
    {"reopen", "Reopened", "Would reopen"},
    {"close", "Closed", "Would close"},
    {"link", "Linked"},
    {"import", "Imported"},
    {"skip", "Skipped"},
    {"capped", "The daily cap holds back"},
    {"waiting", "Waiting to see whether the tracker took"},
    {"refused", "The tracker refused"},
};

static const char *verb_for(const char *action, bool dry)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wordings); i++)
        if (strcmp(wordings[i].action, action) == 0)
            return dry && wordings[i].planned ? wordings[i].planned : wordings[i].done;
    return action;
}

static void print_names(const char *label, const json_t *names)
{
    JSON_EACH (name, names)
        print_field(name_index ? "" : label, "%s", json_string_value(name));
}

static void print_post(const json_t *post, bool dry)
{
    print_to(stdout, dry ? INK_BOLD : INK_PLAIN, "%s", verb_for(json_get_text(post, "action", ""), dry));
    print(" %s", json_get_text(post, "url", "an issue"));
    if (json_get_text(post, "cluster", NULL))
        print(" for %s in %s", json_get_text(post, "cluster", ""), json_get_text(post, "project", ""));
    const char *more = json_get_text(post, "problem", dry ? NULL : json_get_text(post, "title", NULL));
    print("%s%s\n", more ? ": " : "", more ? more : "");
    if (!dry || !json_get_text(post, "body", NULL))
        return;
    if (json_get_text(post, "title", NULL))
        print_field("Title", "%s", json_get_text(post, "title", ""));
    print_names("Labels", json_object_get(post, "labels"));
    print_names("Assignees", json_object_get(post, "assignees"));
    print("\n%s\n", json_get_text(post, "body", ""));
}

int triage_call(struct cli *cli, const char *method, const char *path, const char *id, json_t *query,
                struct error *err)
{
    json_t *reply;
    if (cli_call(&reply, cli, method, path, id, query, err) < 0)
        return -1;
    const json_t *posts = json_object_get(reply, "posts"), *problems = json_object_get(reply, "problems");
    bool failed = json_array_size(problems);
    if (cli->json)
        print_json(reply);
    else if (!json_array_size(posts) && !failed)
        print("There is nothing to do.\n");
    JSON_EACH (post, posts) {
        failed |= strcmp(json_get_text(post, "action", ""), "refused") == 0;
        if (!cli->json)
            print_post(post, strcmp(method, "GET") == 0);
    }
    JSON_EACH (problem, problems)
        print_to(stderr, INK_PLAIN, "heisen: %s: %s\n", json_get_text(problem, "project", ""),
                 json_get_text(problem, "problem", ""));
    json_decref(reply);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
