"""Git repositories of a C program with a planted race, whose lines move and are reworded from commit to commit.

Two threads ask a cache for one entry, the second a little after the first. The race is a check outside the lock that
guards the load. Its window is a few instructions wide, so the test all but never fails unless a thread is held there.
"""

import random

from support.planted import write_history

BUILD_LINE = "cc -g -pthread -o test_cache *.c"
FAILURE = "test_cache: test_cache.c:24: main: Assertion `loads == 1' failed."

TEST = """#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

extern _Atomic int loads;
void cache_get(void);

static void *late_client(void *unused)
{
    usleep(500);
    cache_get();
    return NULL;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, late_client, NULL);
    cache_get();
    pthread_join(other, NULL);
    puts("both clients were served");
    fflush(stdout);
    assert(loads == 1);
}
"""

HEAD = """#include <pthread.h>
#include <sys/random.h>
#include <unistd.h>

_Atomic int loads;
"""

# A stand-in for a thread that loses its processor, at a rate that is the same on any machine.
STALL = "    if (getrandom(&roll, sizeof roll, 0) > 0 && roll % {period} == 0)\n        usleep(5000);\n"

CACHE = """static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int {flag};
static _Thread_local unsigned roll;

void cache_get(void)
{{
    pthread_mutex_lock(&lock);
    int missing = !{flag};
{unlock_early}{stall}    if (missing) {{
        loads++;
        {flag} = 1;
    }}
{unlock_late}}}
"""
UNLOCK = "    pthread_mutex_unlock(&lock);\n"

# The same race, with no line in common.
REWRITTEN = """static _Atomic enum {{ EMPTY, FULL }} state;

static void fill(void) {{
  loads += 1;
  state = FULL;
}}

void cache_get(void) {{
  if ({claim}) fill();
}}
"""


class Raced:
    """A straight history. The commits from `culprit` up to `fixed` have the race. From `rewritten` on, the cache is
    other code in another file. From `stalls` on, one call in `period` stalls inside the window."""

    def __init__(self, path, commits=16, culprit=5, fixed=None, rewritten=None, stalls=None, period=2, seed=1):
        rng, history, name, flag = random.Random(seed), [], None, "loaded"
        for index in range(commits):
            is_racy = culprit <= index < (commits if fixed is None else fixed)
            if index % 3 == 1:
                flag = rng.choice([word for word in ("loaded", "is_loaded", "present", "cached") if word != flag])
            if rewritten is not None and index >= rewritten:
                new_name = "entries.c"
                code = REWRITTEN.format(claim="state == EMPTY" if is_racy else
                                        "__atomic_exchange_n(&state, FULL, __ATOMIC_SEQ_CST) == EMPTY")
            else:
                new_name = "cache.c"
                code = CACHE.format(flag=flag, unlock_early=UNLOCK * is_racy, unlock_late=UNLOCK * (not is_racy),
                                    stall=STALL.format(period=period) * (stalls is not None and index >= stalls))
            limits = "".join(f"const int limit_{number} = {index};\n" for number in range(rng.randrange(1, 12)))
            history.append({name: None} if name not in (None, new_name) else {})
            history[-1][name := new_name] = f"{HEAD}{limits}\n{code}"
        history[0] |= {"test_cache.c": TEST, ".gitignore": "test_cache\n"}
        self.path, self.commits = path, write_history(path, history)
        self.project = {"repository": str(path), "branches": ["main"], "build": BUILD_LINE, "test": "./test_cache",
                        "stress": "host"}

    def hunt(self, heisen, command, *arguments, **options):
        """The answer of a command on this machine."""
        return heisen.json(command, "--build", BUILD_LINE, *arguments, "--", "./test_cache", cwd=self.path, **options)
