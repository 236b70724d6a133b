"""A small C project whose history hides a data race, with a window of about a microsecond."""

import random
from pathlib import Path

import repository

COMMITS = 200
MODULES = ["parser", "router", "metrics", "config", "session"]

CACHE = """#include <assert.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {{ int loaded, loads, readable; }} entry;

static void load(void)
{{
    entry.readable = access("/etc/hosts", R_OK) == 0;
    entry.loads++;
    assert(entry.loads == 1);
    entry.loaded = 1;
}}

void cache_get(void)
{{
    pthread_mutex_lock(&lock);
{body}
}}
"""
LOAD_UNDER_LOCK = "    if (!entry.loaded)\n        load();\n    pthread_mutex_unlock(&lock);"
LOAD_AFTER_UNLOCK = ("    int missing = !entry.loaded;\n    pthread_mutex_unlock(&lock);\n"
                     "    if (missing)\n        load();")

TEST = """#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

void cache_get(void);

static void *client(void *unused)
{
    unsigned arrival;
    getrandom(&arrival, sizeof arrival, 0);
    usleep(arrival % 1000);
    cache_get();
    return NULL;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, client, NULL);
    client(NULL);
    pthread_join(other, NULL);
    puts("test_cache: ok");
}
"""


def create(path: Path, rng: random.Random) -> str:
    """Writes the repository, and returns the commit that brings the race."""
    planted = rng.randrange(COMMITS // 5, COMMITS - 10)
    commits = []
    for index in range(COMMITS):
        module = rng.choice(MODULES)
        message = f"{rng.choice(['Tune', 'Raise', 'Revisit'])} the {module}'s limit"
        files: dict[str, str | None] = {f"src/{module}.c": f"const int {module}_limit = {index};\n"}
        if index == 0:
            message = "Start the server"
            files |= {"src/cache.c": CACHE.format(body=LOAD_UNDER_LOCK), "test_cache.c": TEST,
                      ".gitignore": "test_cache\n"}
        elif index == planted:
            message = "Hold the cache's lock for less time"
            files = {"src/cache.c": CACHE.format(body=LOAD_AFTER_UNLOCK)}
        commits.append(repository.Commit(message, 1_700_000_000 + 3600 * index, files))
    return repository.create(path, commits)[planted]
