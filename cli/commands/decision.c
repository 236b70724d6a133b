#include "cli/commands/decision.h"

#include <inttypes.h>
#include <string.h>

#include "cli/client/connection.h"
#include "cli/output/print.h"

static void print_decision(const json_t *decision)
{
    const json_t *detail = json_object_get(decision, "detail");
    const char *kind = json_get_text(decision, "kind", ""), *cluster = json_get_text(decision, "cluster", "");
    if (strcmp(kind, "undone") == 0) {
        print("Decision %" PRId64 " on %s is undone.\n", json_get_int(detail, "decision", 0), cluster);
        return;
    }
    if (json_object_get(detail, "into"))
        print("%s was %s into %s.", json_get_text(detail, "from", ""), kind,
              json_get_text(detail, "into", ""));
    else
        print("%s is %s.", cluster, kind);
    print(" `heisen undo %" PRId64 "` takes that back.\n", json_get_int(decision, "id", 0));
}

int decision_post(struct cli *cli, const char *path, json_t *query, struct error *err)
{
    return cli_show(print_decision, cli, "POST", path, cli->arguments[0], query, err);
}
