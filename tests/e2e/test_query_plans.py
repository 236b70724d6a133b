"""With no statistics, SQLite plans a statement alike for any amount of data. A new index can change any plan."""

import re
import sqlite3
from contextlib import closing

from support.programs import BUILD

# Plans name a table by its alias. These have a row for each project, worker or job in flight.
SMALL = set("p projects workers jobs leases offers pools pool_workers sources trackers".split())
# A search for a value that much of the table shares is a scan.
READS_MUCH = re.compile(r"SCAN (?!CONSTANT)|SEARCH .* \((project_id|origin|facet)=\?\)$|SEARCH .* AUTOMATIC")
# Each repeats for a project at most.
ALLOWED = ["SELECT max(0, min(?3, ?2 - min((SELECT min(created_at) FROM reports",
           "SELECT not_before_ms, coalesce(t.problem", "SELECT name FROM projects p WHERE EXISTS"]


def statements():
    """Those that the program holds as whole strings."""
    strings = {text.decode() for text in (BUILD / "heisen").read_bytes().split(b"\0")
               if re.match(rb"(SELECT|WITH|INSERT|UPDATE|DELETE) [ -~]+$", text)}
    return sorted(text for text in strings if not re.search(r"%s AS|\(%s", text))


def parameter_count(statement):
    count = 0
    for number in re.findall(r"\?(\d*)", re.sub(r"'[^']*'", "", statement)):
        count = max(count, int(number)) if number else count + 1
    return count


def repeated_scans(db, statement):
    plan = db.execute("EXPLAIN QUERY PLAN " + statement, [None] * parameter_count(statement)).fetchall()
    temporary = {text.split()[1] for *_, text in plan if text.startswith(("MATERIALIZE", "CO-ROUTINE"))}
    repeated = set()
    for step, parent, _, text in plan:
        if "CORRELATED" in text or parent in repeated:
            repeated.add(step)
    return [text for step, *_, text in plan if step in repeated and READS_MUCH.match(text)
            and "VIRTUAL TABLE" not in text and text.split()[1] not in temporary | SMALL]


def test_no_statement_reads_a_growing_table_again_for_each_row(heisen):
    heisen.run("list")
    with closing(sqlite3.connect(heisen.db)) as db:
        for name in ("unzstd", "has_words", "branch_matches", "id_set", "has_id", "id_sums", "id_maxima", "id_value",
                     "days_sum", "filtered"):
            db.create_function(name, -1, lambda *_: None)
        scans = {statement: repeated_scans(db, statement) for statement in statements()}
    assert len(scans) > 300
    assert {statement: found for statement, found in scans.items()
            if found and not statement.startswith(tuple(ALLOWED))} == {}
