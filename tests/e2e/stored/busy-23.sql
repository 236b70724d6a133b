PRAGMA auto_vacuum = 2;
PRAGMA application_id = 1752395297;
PRAGMA user_version = 23;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE daemon (config_path TEXT, reader TEXT) STRICT;
INSERT INTO daemon VALUES('/srv/heisen/heisen.yaml','0.1.0 6c93e389dd5aefb6');
CREATE TABLE projects (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    reports INTEGER NOT NULL DEFAULT 0 -- ever stored
) STRICT;
INSERT INTO projects VALUES(1,'default',1);
CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sha256 TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL CHECK (role IN ('report', 'worker', 'read', 'admin')),
    project TEXT, -- NULL for all
    name TEXT,
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    revoked_at INTEGER
) STRICT;
INSERT INTO tokens VALUES(1,'36959e5d522ef086ce57153cb5361adb14053801b2b34bcb80c2bd7d0c502462','admin',NULL,NULL,1798949203,NULL);
INSERT INTO tokens VALUES(2,'49205ab4316e9cca61238ba0cfcded997f9888a0612988d8f01c3d2a6409b2ea','worker',NULL,NULL,1798949204,NULL);
CREATE TABLE reports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    identity TEXT NOT NULL UNIQUE, -- digest of the origin and the bytes
    file TEXT,
    commit_id TEXT,
    branch TEXT,
    job TEXT,
    run TEXT,
    attempt INTEGER NOT NULL,
    platform TEXT,
    url TEXT,
    pull_request INTEGER NOT NULL,
    backfill INTEGER NOT NULL,
    tests INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    created_at INTEGER NOT NULL, -- when CI ran it, if known
    received_at INTEGER NOT NULL -- retention counts from here, so that backfilled history stays as long as any
, repeated INTEGER NOT NULL DEFAULT 0, job_key TEXT, result_sources INTEGER NOT NULL DEFAULT 0, versions TEXT) STRICT;
INSERT INTO reports VALUES(1,1,'4bb66b3ec9fa82426da687e1b38f24d3574bdc4d',NULL,'3b09d75cd215e3a8c89a804d5ba934c95c9eae51','main',NULL,'1',1,NULL,NULL,0,0,0,0,0,1798949203,1798949203,0,'4bb66b3e8e16e737ad925e4e',0,NULL);
CREATE TABLE tests (
    id INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    plain_name TEXT, -- as a result file spells it, if that differs
    key TEXT AS (coalesce(plain_name, name)),
    last_word TEXT, -- of key, once the test has passed
    has_failed INTEGER NOT NULL DEFAULT 0, path TEXT
AS ('.' || replace(replace(replace(replace(replace(key, ' ', '.'), '/', '.'), '#', '.'), '::', '.'), '()', '') || '.'), function_path TEXT
AS (iif(path GLOB '*[^.][[(]*', substr(path, 1, instr(replace(path, '(', '['), '[') - 1) || '.', path)), -- in a report; retention forgets the others
    UNIQUE (project_id, key)
) STRICT;
CREATE TABLE result_blocks (
    block INTEGER NOT NULL,
    created_at INTEGER NOT NULL, -- the report's
    report_id INTEGER NOT NULL,
    ran INTEGER NOT NULL, -- a bit for each test
    exceptions TEXT, -- JSON: by bit, [passed, failed] of the tests that did not simply pass once
    PRIMARY KEY (block, created_at, report_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE clusters (
    id TEXT PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects,
    merged_into TEXT REFERENCES clusters, -- always a cluster that is not itself merged
    current_id TEXT GENERATED ALWAYS AS (coalesce(merged_into, id)),
    muted INTEGER NOT NULL DEFAULT 0,
    unhunted_failure_id INTEGER, -- the newest failure that may deserve an automatic hunt
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
, heir_id TEXT REFERENCES clusters) STRICT, WITHOUT ROWID;
INSERT INTO clusters VALUES('6c05aedec5',1,NULL,0,NULL,1798949203,NULL);
CREATE TABLE signatures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    key TEXT NOT NULL,
    home_id TEXT NOT NULL REFERENCES clusters, -- where it would be if nothing were merged
    cluster_id TEXT NOT NULL REFERENCES clusters, -- the current_id of its home
    kind TEXT NOT NULL,
    line TEXT NOT NULL,
    fields TEXT NOT NULL, -- JSON
    files TEXT NOT NULL, -- JSON
    infrastructure INTEGER NOT NULL,
    weak INTEGER NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0, -- in reports
    rerun_failures INTEGER NOT NULL DEFAULT 0,
    first_seen INTEGER NOT NULL,
    last_seen INTEGER, -- by CI or a night; NULL if only hunts have met it
    last_hunted INTEGER, -- by a hunt, which says nothing of whether it still happens
    impact REAL NOT NULL DEFAULT 0, -- daemon/clusters/tallies.h
    main_test_id INTEGER, upgrade TEXT CHECK (upgrade IN ('due', 'skipped', 'done')), -- the test that it has failed most often
    UNIQUE (project_id, key)
) STRICT;
INSERT INTO signatures VALUES(1,1,'5ff47df1c846b637d7a10ef77011ecd7','6c05aedec5','6c05aedec5','c-assert','Assertion ''q->size > 0'' failed in queue_pop at queue.c','{"expression":"q->size > 0","file":"queue.c","function":"queue_pop"}','["src/queue.c"]',0,0,1,6,1798949203,1798949203,1798949204,2061.7167780626600688,NULL,NULL);
CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,
    line TEXT NOT NULL, -- the signature as this failure words it
    job TEXT, -- as the scanner was told
    collected INTEGER NOT NULL DEFAULT 0, -- from a file that a rerun left, not from its output
    excerpt BLOB NOT NULL -- zstd
) STRICT;
INSERT INTO evidence VALUES(1,'Assertion ''q->size > 0'' failed in queue_pop at queue.c',NULL,0,X'28b52ffd204211020073756974653a207372632f71756575652e633a34313a2071756575655f706f703a20417373657274696f6e2060712d3e73697a65203e203027206661696c65642e0a');
INSERT INTO evidence VALUES(2,'Assertion ''q->size > 0'' failed in queue_pop at queue.c',NULL,0,X'28b52ffd204211020073756974653a207372632f71756575652e633a34313a2071756575655f706f703a20417373657274696f6e2060712d3e73697a65203e203027206661696c65642e0a');
INSERT INTO evidence VALUES(3,'Assertion ''q->size > 0'' failed in queue_pop at queue.c',NULL,0,X'28b52ffd204211020073756974653a207372632f71756575652e633a34313a2071756575655f706f703a20417373657274696f6e2060712d3e73697a65203e203027206661696c65642e0a');
INSERT INTO evidence VALUES(4,'Assertion ''q->size > 0'' failed in queue_pop at queue.c',NULL,0,X'28b52ffd204211020073756974653a207372632f71756575652e633a34313a2071756575655f706f703a20417373657274696f6e2060712d3e73697a65203e203027206661696c65642e0a');
CREATE TABLE failures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    signature_id INTEGER NOT NULL REFERENCES signatures,
    evidence_id INTEGER NOT NULL, -- the reruns of one job share theirs
    report_id INTEGER REFERENCES reports,
    observation_id INTEGER REFERENCES observations,
    run INTEGER, -- which of the observation's failed runs
    test_id INTEGER,
    platform TEXT,
    arch TEXT,
    stress TEXT NOT NULL, -- JSON
    on_branch INTEGER NOT NULL DEFAULT 1, -- in CI or a night; not in a pull request, nor in a hunt, which seeks it
    created_at INTEGER NOT NULL, package TEXT, parts TEXT, sources INTEGER NOT NULL DEFAULT 0, job_key TEXT,
    CHECK ((report_id IS NULL) <> (observation_id IS NULL))
) STRICT;
INSERT INTO failures VALUES(1,1,1,1,NULL,NULL,NULL,NULL,NULL,'[]',1,1798949203,NULL,'',8,'4bb66b3e8e16e737ad925e4e');
INSERT INTO failures VALUES(2,1,2,NULL,1,1,NULL,'linux-x86-64','x86-64','[]',0,1798949204,NULL,'',8,NULL);
INSERT INTO failures VALUES(3,1,3,NULL,2,1,NULL,'linux-x86-64','x86-64','[]',0,1798949204,NULL,'',8,NULL);
INSERT INTO failures VALUES(4,1,3,NULL,2,2,NULL,'linux-x86-64','x86-64','[]',0,1798949204,NULL,'',8,NULL);
INSERT INTO failures VALUES(5,1,3,NULL,2,3,NULL,'linux-x86-64','x86-64','[]',0,1798949204,NULL,'',8,NULL);
INSERT INTO failures VALUES(6,1,3,NULL,2,4,NULL,'linux-x86-64','x86-64','[]',0,1798949204,NULL,'',8,NULL);
INSERT INTO failures VALUES(7,1,4,NULL,3,1,NULL,'linux-x86-64','x86-64','[]',0,1798949204,NULL,'',8,NULL);
CREATE TABLE hunts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    cluster_id TEXT REFERENCES clusters, -- NULL until the hunted failure is known
    goal TEXT NOT NULL CHECK (goal IN ('reproduce', 'culprit', 'fix', 'verify')),
    origin TEXT NOT NULL CHECK (origin IN ('local', 'person', 'automatic', 'nightly')),
    identity TEXT, -- equal for local hunts that ask the same thing
    platform TEXT NOT NULL,
    emulated INTEGER, -- NULL until a worker fits
    spec TEXT NOT NULL, -- JSON: daemon/hunts/hunts.h
    commands TEXT NOT NULL, -- digest of how the test is built and run; hunts that agree on it share observations
    seed INTEGER NOT NULL,
    budget_seconds REAL NOT NULL,
    state TEXT NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'finished', 'cancelled', 'failed')),
    revision INTEGER NOT NULL DEFAULT 0, -- rises whenever there is reason to plan again
    served_ms INTEGER NOT NULL, -- when a worker last took one of its jobs
    note TEXT, -- why it waits, or why it failed
    phase TEXT,
    belief TEXT, -- JSON: progress, or the answer
    verdict TEXT,
    culprit TEXT,
    confidence REAL,
    only_in_parallel INTEGER NOT NULL DEFAULT 0, -- the test failed only beside heisen's other runs
    runs INTEGER NOT NULL DEFAULT 0,
    builds INTEGER NOT NULL DEFAULT 0,
    seconds REAL NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    ended_at INTEGER
, missing_revision TEXT, started_with INTEGER) STRICT;
INSERT INTO hunts VALUES(1,1,'6c05aedec5','culprit','automatic',NULL,'linux-x86-64',0,'{"adds_stress":true,"build":{"env":{"HEISEN_ARCH":"x86-64","HEISEN_FLAVOUR":"","HEISEN_PLATFORM":"linux-x86-64"}},"isolation":{"GOFLAGS":"-count=1 {inherited}"},"jobs":16,"measure_runs":5,"minimise":true,"new":"3b09d75cd215e3a8c89a804d5ba934c95c9eae51","old":[],"pinned":true,"profile":{"accepts":[],"knobs":[],"lists":{},"runtime":{},"scenarios":[],"spare":[],"switches":[]},"source":{"branches":["main"],"repository":"/srv/heisen/busy"},"test":{"argv":["sh","-c","./test.sh"],"env":{"HEISEN_ARCH":"x86-64","HEISEN_FLAVOUR":"","HEISEN_PLATFORM":"linux-x86-64","HEISEN_TEST":"","HEISEN_TEST_PATH":""}}}','a2e470444ba04115e94fc7968e77cd7e',1843287960,3600.0,'running',3,1798949204765,NULL,'bisect','{"distribution":[0.0,0.070722999999999994,0.072997000000000006,0.075406000000000001,0.077962000000000004,0.080678,0.083570000000000005,0.086652999999999994,0.089948,0.093475000000000003,0.097259999999999999,0.101329],"rate_after":0.95469899999999996,"rate_before":0.089801000000000006,"remaining":11,"scenario":null,"searched":12,"seconds_to_go":0.53793400000000002,"stress":[],"suspects":[{"author":"Test","commit":"3b09d75cd215e3a8c89a804d5ba934c95c9eae51","position":11,"probability":0.101329,"subject":"Change 11","time":1700006600},{"author":"Test","commit":"376cf26fa045efa557106461775504b5631d4462","position":10,"probability":0.097259999999999999,"subject":"Change 10","time":1700006000},{"author":"Test","commit":"8dfe15a51db99ba52e01c81e34917e28514fe4b2","position":9,"probability":0.093475000000000003,"subject":"Change 9","time":1700005400},{"author":"Test","commit":"691cc23f34a8a637dd1c4f9ae76285f258f7fbd0","position":8,"probability":0.089948,"subject":"Change 8","time":1700004800},{"author":"Test","commit":"aca74ed03976d84a39ac89ebb57c60238f396a87","position":7,"probability":0.086652999999999994,"subject":"Change 7","time":1700004200},{"author":"Test","commit":"d5cbd9000d41bde4e3a5969b19bf3cc3200f30fa","position":6,"probability":0.083570000000000005,"subject":"Change 6","time":1700003600},{"author":"Test","commit":"2749266debfb38c06f6811789c661530fe18cd13","position":5,"probability":0.080678,"subject":"Change 5","time":1700003000},{"author":"Test","commit":"56e46860d561d773b08174082cdb66a80401796b","position":4,"probability":0.077962000000000004,"subject":"Change 4","time":1700002400},{"author":"Test","commit":"9f77ae180115b61222e09e1af7153823973f3a78","position":3,"probability":0.075406000000000001,"subject":"Change 3","time":1700001800},{"author":"Test","commit":"5097f8a4eb56dfbab6a3f92a3729bf5aaf183aca","position":2,"probability":0.072997000000000006,"subject":"Change 2","time":1700001200}]}',NULL,NULL,NULL,0,6,0,0.19109900000000001885,1798949204,NULL,NULL,NULL);
CREATE TABLE observations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hunt_id INTEGER NOT NULL REFERENCES hunts,
    job_id INTEGER NOT NULL UNIQUE,
    commands TEXT NOT NULL, -- the hunt's
    commit_id TEXT, -- NULL for a working tree
    platform TEXT NOT NULL,
    emulated INTEGER NOT NULL,
    worker TEXT NOT NULL,
    host TEXT NOT NULL,
    concurrency INTEGER NOT NULL,
    phase TEXT NOT NULL,
    scenario TEXT,
    stress TEXT NOT NULL, -- JSON: the settings
    probe TEXT NOT NULL, -- JSON: daemon/scheduler/probe.h
    status TEXT NOT NULL CHECK (status IN ('ran', 'untestable', 'absent')),
    message TEXT,
    runs INTEGER NOT NULL,
    passes INTEGER NOT NULL,
    matches INTEGER, -- failed runs with the text that the hunt looks for; NULL if it looks for a cluster
    run_seconds REAL NOT NULL,
    setup_seconds REAL NOT NULL,
    built INTEGER NOT NULL,
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
, refused INTEGER NOT NULL DEFAULT 0, clean INTEGER NOT NULL DEFAULT 0, held TEXT, unreached TEXT, overdue INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO observations VALUES(1,1,1,'a2e470444ba04115e94fc7968e77cd7e','3b09d75cd215e3a8c89a804d5ba934c95c9eae51','linux-x86-64',0,'one','host',1,'reproduce',NULL,'[]','{"alone":false,"phase":"reproduce","runs":1,"stop_at_failure":true,"variant":{"dropped":0,"knob":-1,"knob_high":0,"knob_low":0,"neighbours":false,"scenario":null,"seed":0,"switches":0}}','ran','',1,0,NULL,0.010425000000000000238,0.12012600000000001054,0,1798949204,0,1,NULL,NULL,0);
INSERT INTO observations VALUES(2,1,2,'a2e470444ba04115e94fc7968e77cd7e','3b09d75cd215e3a8c89a804d5ba934c95c9eae51','linux-x86-64',0,'one','host',1,'measure',NULL,'[]','{"alone":false,"phase":"measure","runs":4,"stop_at_failure":false,"variant":{"dropped":0,"knob":-1,"knob_high":0,"knob_low":0,"neighbours":false,"scenario":null,"seed":0,"switches":0}}','ran','',4,0,NULL,0.047108000000000010976,0.00048200000000000000656,0,1798949204,0,1,NULL,NULL,0);
INSERT INTO observations VALUES(3,1,3,'a2e470444ba04115e94fc7968e77cd7e','3b09d75cd215e3a8c89a804d5ba934c95c9eae51','linux-x86-64',0,'one','host',1,'measure',NULL,'[]','{"alone":false,"phase":"measure","runs":1,"stop_at_failure":false,"variant":{"dropped":0,"knob":-1,"knob_high":0,"knob_low":0,"neighbours":false,"scenario":null,"seed":0,"switches":0}}','ran','',1,0,NULL,0.012545000000000000595,0.00041300000000000000989,0,1798949204,0,1,NULL,NULL,0);
CREATE TABLE run_files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    observation_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    content BLOB NOT NULL -- zstd
) STRICT;
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hunt_id INTEGER NOT NULL REFERENCES hunts,
    kind TEXT NOT NULL CHECK (kind IN ('run', 'build')),
    commit_id TEXT,
    build_key TEXT NOT NULL,
    needs TEXT NOT NULL, -- JSON: daemon/scheduler/fleet.h
    -- Its needs, less those that differ from project to project and from host to host. Few are distinct.
    shape TEXT GENERATED ALWAYS AS (json_remove(needs, '$.project', '$.host', '$.other_than')),
    probe TEXT NOT NULL, -- JSON
    fetches INTEGER NOT NULL, -- waits for the outputs of a build job
    preferred_host TEXT, -- has the job to itself until shared_ms
    shared_ms INTEGER NOT NULL,
    faults INTEGER NOT NULL DEFAULT 0,
    lease TEXT, -- NULL while it waits
    expires_ms INTEGER,
    message TEXT NOT NULL -- JSON: docs/worker-protocol.md
) STRICT;
INSERT INTO jobs VALUES(4,1,'run','d5cbd9000d41bde4e3a5969b19bf3cc3200f30fa','4cf4480c0b18b3d4f9facb2bd73a6207','{"builds":true,"emulated":false,"labels":null,"local_hunt":0,"platform":"linux-x86-64","project":"default"}','{"alone":false,"phase":"bisect","runs":1,"stop_at_failure":true,"variant":{"dropped":0,"knob":-1,"knob_high":0,"knob_low":0,"neighbours":false,"scenario":null,"seed":0,"switches":0}}',0,NULL,0,0,'b0593323fb38972a6378aba58e762954',1798949205765,'{"alone":false,"build":{"env":{"HEISEN_ARCH":"x86-64","HEISEN_FLAVOUR":"","HEISEN_PLATFORM":"linux-x86-64"},"key":"4cf4480c0b18b3d4f9facb2bd73a6207","maker":"1.1843287960.1","timeout_s":14400.0},"max_seconds":30.0,"runs":1,"scenario":null,"source":{"branches":["main"],"commit":"d5cbd9000d41bde4e3a5969b19bf3cc3200f30fa","repository":"/srv/heisen/busy"},"stop_at_failure":true,"stress":[],"test":{"argv":["sh","-c","./test.sh"],"env":{"GOFLAGS":"-count=1 {inherited}","HEISEN_ARCH":"x86-64","HEISEN_FLAVOUR":"","HEISEN_PLATFORM":"linux-x86-64","HEISEN_TEST":"","HEISEN_TEST_PATH":""},"learns_timeout":true,"pass_codes":[0],"timeout_s":600.0}}');
CREATE TABLE leases (
    secret TEXT PRIMARY KEY,
    job_id INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    worker TEXT NOT NULL,
    host TEXT NOT NULL,
    slot INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO leases VALUES('b0593323fb38972a6378aba58e762954',4,'one','host',0);
CREATE TABLE workers (
    name TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    slots INTEGER NOT NULL,
    offer TEXT NOT NULL, -- JSON: daemon/scheduler/fleet.h
    builds_digest TEXT,
    seen_ms INTEGER NOT NULL,
    faults INTEGER NOT NULL DEFAULT 0, -- in a row
    fault TEXT,
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
INSERT INTO workers VALUES('one','host',1,'{"can_build":true,"labels":[],"local_hunt":0,"platforms":[{"emulated":false,"name":"linux-x86-64"}],"project":null}','2c4b3dcf76f41a0dfa1f92a71254ea09',1798949204765,0,NULL,1798949204);
CREATE TABLE worker_builds (
    build_key TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    worker TEXT NOT NULL REFERENCES workers ON DELETE CASCADE,
    PRIMARY KEY (build_key, commit_id, worker)
) STRICT, WITHOUT ROWID;
INSERT INTO worker_builds VALUES('4cf4480c0b18b3d4f9facb2bd73a6207','3b09d75cd215e3a8c89a804d5ba934c95c9eae51','one');
CREATE TABLE outputs (
    build_key TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    project_id INTEGER NOT NULL REFERENCES projects,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    used_at INTEGER NOT NULL DEFAULT (unixepoch()),
    PRIMARY KEY (build_key, commit_id)
) STRICT;
CREATE TABLE spending (
    project_id INTEGER NOT NULL REFERENCES projects,
    day INTEGER NOT NULL,
    seconds REAL NOT NULL, night_seconds REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (project_id, day)
) STRICT, WITHOUT ROWID;
INSERT INTO spending VALUES(1,20821,0.19109900000000001885,0.0);
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    cluster_id TEXT REFERENCES clusters,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL, -- JSON
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
INSERT INTO events VALUES(1,1,'6c05aedec5','cluster-created','{"signature":"Assertion ''q->size > 0'' failed in queue_pop at queue.c"}',1798949203);
INSERT INTO events VALUES(2,1,'6c05aedec5','issue-filed','{"number":1,"title":"Assertion ''q->size > 0'' failed in queue_pop at queue.c","url":"http://tracker.example/acme/widget/issues/1"}',1798949203);
INSERT INTO events VALUES(3,1,'6c05aedec5','hunt-started','{"confidence":null,"culprit":null,"goal":"culprit","hunt":1,"note":null,"origin":"automatic","platform":"linux-x86-64","verdict":null}',1798949204);
CREATE TABLE decisions (
    event_id INTEGER PRIMARY KEY REFERENCES events,
    clusters TEXT NOT NULL, -- JSON: [{id, merged_into, muted}]
    signatures TEXT NOT NULL, -- JSON: [{id, home_id}]
    undone_by INTEGER REFERENCES events,
    final INTEGER NOT NULL DEFAULT 0 -- new rules have since joined signatures of its clusters
) STRICT;
CREATE TABLE issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster_id TEXT NOT NULL REFERENCES clusters, -- may since have been merged
    tracker TEXT NOT NULL, -- the repository's address in the tracker's API
    origin TEXT NOT NULL CHECK (origin IN ('filed', 'linked', 'known')),
    state TEXT NOT NULL CHECK (state IN ('pending', 'open', 'fixed', 'duplicate', 'not-planned', 'gone')),
    number INTEGER, -- NULL while pending
    url TEXT,
    sent_at INTEGER, -- when a request to create it last left, unless that was surely refused
    heard TEXT, -- digest of how the tracker last showed it
    written TEXT, -- the part of the body that heisen last wrote
    reviewed_at INTEGER NOT NULL DEFAULT 0, -- when that was last compared with the cluster, which then had
    reviewed_failures INTEGER NOT NULL DEFAULT 0, -- so many failures
    reviewed_event_id INTEGER NOT NULL DEFAULT 0, -- and this latest event
    problem TEXT, -- why the tracker last refused something about it
    retry_at INTEGER NOT NULL DEFAULT 0,
    kept_id INTEGER REFERENCES issues ON DELETE SET NULL, -- the issue that it gave way to
    decision_id INTEGER, -- the merge that closing it as a duplicate caused
    closed_at INTEGER,
    closing_commit TEXT, -- what closed it, if the tracker says
    fix_commit TEXT, -- a commit that has the fix
    verify_hunt_id INTEGER REFERENCES hunts,
    verified_at INTEGER, -- when reruns confirmed the fix; NULL again if the failure comes back
    judged_failure_id INTEGER NOT NULL DEFAULT 0, -- no failure up to this one speaks against the fix
    created_at INTEGER NOT NULL DEFAULT (unixepoch())
, routed TEXT, comments_listed TEXT, comments_unread INTEGER NOT NULL DEFAULT 0, last_comment_id INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO issues VALUES(1,'6c05aedec5','http://tracker.example/api/v3/repos/acme/widget','filed','open',1,'http://tracker.example/acme/widget/issues/1',1798949203,NULL,replace('### Failures\n\n1 failure on 2027-01-03.\n\n- **Branch:** `main` (1)\n\n<sub>heisen keeps this part up to date. More: `heisen show 6c05aedec5`</sub>\n','\n',char(10)),1798949203,1,2,NULL,0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,1798949203,'{"assignees":[],"labels":["flaky-test"],"owners":[]}',NULL,0,0);
CREATE TABLE issue_news (
    id INTEGER PRIMARY KEY,
    issue_id INTEGER NOT NULL REFERENCES issues ON DELETE CASCADE,
    key TEXT NOT NULL, -- what it tells, so that nothing is told twice
    text TEXT, -- NULL once it is on the tracker
    action TEXT CHECK (action IN ('reopen', 'close')), -- to do first; NULL once it is done
    sent_at INTEGER,
    UNIQUE (issue_id, key)
) STRICT;
CREATE TABLE trackers (
    project_id INTEGER NOT NULL REFERENCES projects,
    tracker TEXT NOT NULL,
    followed_until INTEGER NOT NULL, -- the tracker's own time of the latest change that was read
    imported INTEGER NOT NULL DEFAULT 0, -- its Known Issues were, and so are kept up to date
    surveyed TEXT, -- digest of how things stood when there was last nothing to file
    not_before_ms INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT, shortfalls TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (project_id, tracker)
) STRICT, WITHOUT ROWID;
INSERT INTO trackers VALUES(1,'http://tracker.example/api/v3/repos/acme/widget',1798862803,0,'1dd6e5d302fa230501365eb4b22c7ba1',0,0,NULL,'{}');
CREATE TABLE known_issues (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    tracker TEXT NOT NULL,
    number INTEGER NOT NULL,
    url TEXT NOT NULL,
    rule TEXT NOT NULL, -- JSON: core/issue/known.h
    applied INTEGER NOT NULL DEFAULT 0, -- to the failures that were stored before it came
    UNIQUE (project_id, number)
) STRICT;
CREATE TABLE known_matches (
    known_issue_id INTEGER NOT NULL REFERENCES known_issues ON DELETE CASCADE,
    signature_id INTEGER NOT NULL REFERENCES signatures ON DELETE CASCADE,
    settled INTEGER NOT NULL DEFAULT 0, -- acted on once, so that what people undo stays undone
    PRIMARY KEY (known_issue_id, signature_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE tallies (
    signature_id INTEGER NOT NULL,
    facet TEXT NOT NULL,
    value ANY NOT NULL,
    failures INTEGER NOT NULL,
    rerun_failures INTEGER NOT NULL,
    PRIMARY KEY (signature_id, facet, value)
) STRICT, WITHOUT ROWID;
INSERT INTO tallies VALUES(1,'arch','x86-64',0,6);
INSERT INTO tallies VALUES(1,'branch','main',1,0);
INSERT INTO tallies VALUES(1,'day',20821,1,0);
INSERT INTO tallies VALUES(1,'scenario','[null,[]]',1,0);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','signature_words','signature_words',0,'CREATE VIRTUAL TABLE signature_words USING fts5 (text, content = '''', columnsize = 0)');
CREATE TABLE IF NOT EXISTS 'signature_words_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO signature_words_data VALUES(1,X'011e');
INSERT INTO signature_words_data VALUES(10,X'000000000101010001010101');
INSERT INTO signature_words_data VALUES(137438953473,X'0000007e0230300106050c11010234310102180109617373657274696f6e0104021b02017401020a01016301060c070801066661696c65640104061b0102696e0102070103706f700106090c090101710106030c11020475657565010c080507040605010473697a650106040c11020272630102150204756974650102140408070f06080c070a080e0b07');
CREATE TABLE IF NOT EXISTS 'signature_words_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO signature_words_idx VALUES(1,X'',2);
CREATE TABLE IF NOT EXISTS 'signature_words_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO signature_words_config VALUES('version',4);
CREATE TABLE pages (id INTEGER PRIMARY KEY CHECK (id = 1), url TEXT NOT NULL) STRICT;
INSERT INTO pages VALUES(1,'http://127.0.0.1:34509');
CREATE TABLE sign_in_links (
    sha256 TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    project TEXT, -- NULL for all
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO sign_in_links VALUES('996437d8f85a25a6908b80a5c46bf2a1155b4f114822368d6c2060b1c4f7dd2a','admin',NULL,1798950103);
CREATE TABLE sessions (
    sha256 TEXT PRIMARY KEY,
    token_sha256 TEXT NOT NULL REFERENCES tokens (sha256),
    owns_token INTEGER NOT NULL, -- the token was made for it, when a link was used
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE offers (
    offer TEXT PRIMARY KEY,
    slots INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO offers VALUES('{"can_build":true,"labels":[],"local_hunt":0,"platforms":[{"emulated":false,"name":"linux-x86-64"}],"project":null}',1);
CREATE TABLE leased_jobs (
    project_id INTEGER PRIMARY KEY REFERENCES projects ON DELETE CASCADE,
    jobs INTEGER NOT NULL
) STRICT;
INSERT INTO leased_jobs VALUES(1,1);
CREATE TABLE pools (
    name TEXT NOT NULL,
    platform TEXT NOT NULL,
    offer TEXT NOT NULL, -- JSON: daemon/scheduler/fleet.h
    most_workers INTEGER NOT NULL,
    slots INTEGER NOT NULL, -- of each worker
    digest TEXT NOT NULL, -- of its settings; new ones deserve a fresh start
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT,
    retry_ms INTEGER NOT NULL DEFAULT 0, -- it backs off until then
    PRIMARY KEY (name, platform)
) STRICT, WITHOUT ROWID;
CREATE TABLE pool_workers (
    name TEXT PRIMARY KEY,
    pool TEXT NOT NULL,
    platform TEXT NOT NULL,
    slots INTEGER NOT NULL,
    token_id INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('starting', 'expected', 'working', 'stopping')),
    offer TEXT, -- JSON: what it arrived with
    stop TEXT, -- kept here, since its pool may leave the configuration
    variables TEXT NOT NULL, -- JSON: for its commands
    stop_failures INTEGER NOT NULL DEFAULT 0,
    due_ms INTEGER NOT NULL -- when it must have arrived; or, once stopping, when to try that next
) STRICT;
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    project_id INTEGER NOT NULL REFERENCES projects,
    name TEXT NOT NULL, -- where it is
    configured_at INTEGER NOT NULL, -- what finished earlier is backfill
    since INTEGER NOT NULL, -- what finished earlier is not wanted
    listed_at INTEGER,
    swept_at INTEGER NOT NULL,
    deep_swept_at INTEGER NOT NULL,
    sweep_from INTEGER, -- with sweep_to, what is left of the sweep in progress
    sweep_to INTEGER,
    due_at INTEGER NOT NULL DEFAULT 0,
    asked INTEGER NOT NULL DEFAULT 0, -- polls that people wait for
    busy INTEGER NOT NULL DEFAULT 0, -- its last turn ended with work left
    backoffs TEXT NOT NULL DEFAULT '[]', -- JSON
    error TEXT,
    UNIQUE (project_id, name)
) STRICT;
CREATE TABLE source_runs (
    id INTEGER PRIMARY KEY,
    source_id INTEGER NOT NULL REFERENCES sources,
    key TEXT NOT NULL,
    version INTEGER NOT NULL, -- 0 once it is old, if files were skipped
    finished_at INTEGER NOT NULL,
    run TEXT NOT NULL, -- JSON: daemon/sources/adapter.h; empty once the run is old
    waiting INTEGER NOT NULL DEFAULT 1,
    tries INTEGER NOT NULL DEFAULT 0, -- that failed
    retry_at INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    UNIQUE (source_id, key)
) STRICT;
CREATE TABLE source_files (
    run_id INTEGER NOT NULL REFERENCES source_runs,
    key TEXT NOT NULL,
    name TEXT NOT NULL,
    is_log INTEGER NOT NULL,
    failed_job TEXT, -- the key of the job that it belongs to, if that is known and it failed
    attempt INTEGER NOT NULL,
    report_id INTEGER,
    skipped TEXT, -- why there is no report
    PRIMARY KEY (run_id, key)
) STRICT, WITHOUT ROWID;
CREATE TABLE nights (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project_id INTEGER NOT NULL REFERENCES projects,
    revision TEXT, -- as asked for; NULL for the first branch
    commit_id TEXT, -- NULL until the repository is fetched
    state TEXT NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'finished', 'failed')),
    note TEXT,
    deadline_ms INTEGER NOT NULL,
    retry_ms INTEGER NOT NULL DEFAULT 0, -- after a fetch has failed, it waits until then
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    ended_at INTEGER
, branch TEXT) STRICT;
CREATE TABLE night_cells (
    id INTEGER PRIMARY KEY,
    night_id INTEGER NOT NULL REFERENCES nights ON DELETE CASCADE,
    test TEXT NOT NULL,
    platform TEXT NOT NULL,
    scenario TEXT NOT NULL,
    last_finished INTEGER NOT NULL, -- the last night on which such a cell ran to its end; the lowest go first
    hunt_id INTEGER REFERENCES hunts, -- NULL until it starts
    note TEXT -- why it cannot start
) STRICT;
CREATE TABLE expired_reports (
    identity TEXT PRIMARY KEY,
    report_id INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE retention (
    expired_report_id INTEGER NOT NULL,
    expired_until INTEGER NOT NULL, -- no report up to that one ran later
    thinned_failure_id INTEGER NOT NULL,
    cleared_report_id INTEGER NOT NULL, -- no test's results are left up to this report
    clearing_block INTEGER NOT NULL -- where that goes on for later ones
) STRICT;
INSERT INTO retention VALUES(0,0,0,0,0);
CREATE TABLE outcomes (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    ran INTEGER, -- NULL unless the harness came to its end, and each failure that it counted was read
    skipped INTEGER NOT NULL,
    tests TEXT NOT NULL -- JSON: by path, true if it passed and false if it was skipped
) STRICT;
INSERT INTO outcomes VALUES(1,'3a9d8da0f6bafe4b1c8a2cc878be3f89',NULL,0,'{}');
CREATE TABLE run_outcomes (
    observation_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
    run INTEGER NOT NULL, -- as in failures; 0 is the first run that passed
    outcomes_id INTEGER NOT NULL REFERENCES outcomes,
    matches INTEGER NOT NULL, -- it printed the text that the hunt looks for
    PRIMARY KEY (observation_id, run)
) STRICT, WITHOUT ROWID;
INSERT INTO run_outcomes VALUES(1,1,1,0);
INSERT INTO run_outcomes VALUES(2,1,1,0);
INSERT INTO run_outcomes VALUES(2,2,1,0);
INSERT INTO run_outcomes VALUES(2,3,1,0);
INSERT INTO run_outcomes VALUES(2,4,1,0);
INSERT INTO run_outcomes VALUES(3,1,1,0);
CREATE TABLE run_examples (
    hunt_id INTEGER NOT NULL,
    kind TEXT NOT NULL, -- its commit, outcomes and failures
    observation_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
    run INTEGER NOT NULL,
    PRIMARY KEY (hunt_id, kind)
) STRICT, WITHOUT ROWID;
INSERT INTO run_examples VALUES(1,'["3b09d75cd215e3a8c89a804d5ba934c95c9eae51",1,0,"1:0"]',1,1);
CREATE TABLE scrubbing (stage TEXT NOT NULL CHECK (stage IN ('rows', 'file'))) STRICT;
CREATE TABLE unscrubbed_issues (issue_id INTEGER PRIMARY KEY REFERENCES issues ON DELETE CASCADE) STRICT;
CREATE TABLE worker_rests (
    worker TEXT NOT NULL REFERENCES workers ON DELETE CASCADE,
    project_id INTEGER NOT NULL REFERENCES projects ON DELETE CASCADE,
    faults INTEGER NOT NULL, -- in a row
    until_ms INTEGER NOT NULL,
    PRIMARY KEY (worker, project_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE told_failures (
    report_id INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    failure_id INTEGER NOT NULL, -- the row that it had in failures
    signature_id INTEGER NOT NULL,
    test TEXT,
    line TEXT NOT NULL,
    arch TEXT,
    stress TEXT NOT NULL, -- JSON
    PRIMARY KEY (report_id, failure_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE quarantines (
    id INTEGER PRIMARY KEY REFERENCES events, -- the event that began it
    project_id INTEGER NOT NULL REFERENCES projects,
    cluster_id TEXT REFERENCES clusters, -- may since have been merged; NULL if it is of a test
    test_id INTEGER, -- for a cluster, the test that it had failed most often
    last_failure_id INTEGER NOT NULL, -- it excuses what had been seen up to this one
    reason TEXT NOT NULL,
    decided_by TEXT NOT NULL,
    automatic INTEGER NOT NULL,
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    expires_at INTEGER NOT NULL,
    ended_at INTEGER,
    CHECK (cluster_id IS NOT NULL OR test_id IS NOT NULL)
) STRICT;
CREATE TABLE branch_fixes (
    project_id INTEGER NOT NULL REFERENCES projects,
    fix_commit TEXT NOT NULL,
    branch TEXT NOT NULL,
    tip TEXT NOT NULL,
    found_commit TEXT, -- the fix or its cherry-pick; NULL if the tip has neither
    checked_at INTEGER NOT NULL,
    PRIMARY KEY (project_id, fix_commit, branch)
) STRICT, WITHOUT ROWID;
CREATE TABLE place_tallies (
    branch TEXT NOT NULL,
    arch TEXT NOT NULL,
    signature_id INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    rerun_failures INTEGER NOT NULL,
    last_seen INTEGER NOT NULL, -- 0 if only hunts have met it
    days TEXT NOT NULL, -- JSON: failures by day. With a row for each day, a filter would read ten times as many
    PRIMARY KEY (branch, arch, signature_id)
) STRICT, WITHOUT ROWID;
INSERT INTO place_tallies VALUES('','',1,1,0,1798949203,'{"20821":1}');
INSERT INTO place_tallies VALUES('','x86-64',1,0,6,0,'{}');
INSERT INTO place_tallies VALUES('main','',1,1,0,1798949203,'{"20821":1}');
CREATE TABLE test_days (
    day INTEGER NOT NULL,
    test_id INTEGER NOT NULL,
    platform TEXT NOT NULL,
    branch TEXT NOT NULL,
    passed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    PRIMARY KEY (day, test_id, platform, branch)
) STRICT, WITHOUT ROWID;
CREATE TABLE hit_days (
    day INTEGER NOT NULL,
    test_id INTEGER NOT NULL,
    platform TEXT NOT NULL,
    branch TEXT NOT NULL,
    signature_id INTEGER NOT NULL,
    hits INTEGER NOT NULL,
    PRIMARY KEY (day, test_id, platform, branch, signature_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE failing_branches (
    project_id INTEGER NOT NULL REFERENCES projects,
    name TEXT NOT NULL,
    last_day INTEGER NOT NULL,
    PRIMARY KEY (project_id, name)
) STRICT, WITHOUT ROWID;
INSERT INTO failing_branches VALUES(1,'main',20821);
CREATE TABLE failed_reports (
    day INTEGER NOT NULL,
    project_id INTEGER NOT NULL,
    job TEXT NOT NULL, -- its run and name. A report that names no run is a job of its own
    attempt INTEGER NOT NULL,
    platform TEXT NOT NULL,
    report_id INTEGER NOT NULL,
    pull_request TEXT, -- equal for the reports of one
    retried INTEGER NOT NULL, -- a later attempt at the job has reported
    signatures TEXT, -- ids, with commas between them; negated where the test passed on a retry
    PRIMARY KEY (day, project_id, job, attempt, platform, report_id)
) STRICT, WITHOUT ROWID;
INSERT INTO failed_reports VALUES(20821,1,'["1",null]',1,'',1,NULL,0,'1');
CREATE TABLE joined_signatures (id INTEGER PRIMARY KEY, into_id INTEGER NOT NULL) STRICT;
CREATE TABLE webhooks (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    event_id INTEGER NOT NULL, -- it needs no event up to this one
    not_before_ms INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT,
    PRIMARY KEY (project, name)
) STRICT, WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('tokens',2);
INSERT INTO sqlite_sequence VALUES('reports',1);
INSERT INTO sqlite_sequence VALUES('signatures',1);
INSERT INTO sqlite_sequence VALUES('events',3);
INSERT INTO sqlite_sequence VALUES('failures',7);
INSERT INTO sqlite_sequence VALUES('issues',1);
INSERT INTO sqlite_sequence VALUES('hunts',1);
INSERT INTO sqlite_sequence VALUES('jobs',4);
INSERT INTO sqlite_sequence VALUES('observations',3);
CREATE INDEX tests_by_last_word ON tests (project_id, last_word) WHERE last_word IS NOT NULL;
CREATE VIEW test_results AS
SELECT t.id AS test_id, report_id, created_at,
       iif(exceptions IS NULL, 1, coalesce(exceptions ->> printf('$.%d[0]', t.id % 64), 1)) AS passed,
       iif(exceptions IS NULL, 0, coalesce(exceptions ->> printf('$.%d[1]', t.id % 64), 0)) AS failed
FROM tests t CROSS JOIN result_blocks ON block = t.id / 64 AND ran >> t.id % 64 & 1;
CREATE INDEX clusters_by_current_id ON clusters (current_id);
CREATE INDEX clusters_unhunted ON clusters (project_id) WHERE unhunted_failure_id IS NOT NULL;
CREATE INDEX signatures_by_cluster ON signatures (cluster_id, project_id, failures, rerun_failures, first_seen, last_seen,
                                                  last_hunted, impact);
CREATE INDEX signatures_by_home ON signatures (home_id);
CREATE INDEX failures_by_signature ON failures (signature_id, created_at);
CREATE INDEX failures_by_report ON failures (report_id, test_id) WHERE report_id IS NOT NULL;
CREATE INDEX hunts_by_cluster ON hunts (cluster_id, goal, state, verdict, ended_at);
CREATE INDEX hunts_by_identity ON hunts (identity) WHERE identity IS NOT NULL;
CREATE INDEX hunts_in_parallel ON hunts (cluster_id) WHERE only_in_parallel;
CREATE INDEX hunts_running ON hunts (project_id) WHERE state = 'running';
CREATE INDEX observations_by_hunt ON observations (hunt_id);
CREATE INDEX observations_by_commands ON observations (commands);
CREATE INDEX run_files_by_observation ON run_files (observation_id);
CREATE INDEX jobs_by_hunt ON jobs (hunt_id);
CREATE INDEX jobs_by_lease ON jobs (lease);
CREATE INDEX leases_by_job ON leases (job_id);
CREATE INDEX leases_by_worker ON leases (worker, slot);
CREATE INDEX worker_builds_by_worker ON worker_builds (worker);
CREATE INDEX events_by_cluster ON events (cluster_id);
CREATE VIEW observation_hits AS
SELECT e.*, e.phase = 'measure' AND (probe ->> '$.variant.apart' IS TRUE OR NOT EXISTS
       (SELECT 1 FROM hunts WHERE only_in_parallel AND cluster_id = h.cluster_id AND (id = h.id OR h.origin = 'nightly')))
       AS unbiased
FROM hunt_evidence e JOIN hunts h ON h.id = e.hunt_id WHERE for_hunt = hunt_id;
CREATE VIEW rerun_rates AS
SELECT cluster_id, hunt_id, commit_id, platform, emulated, scenario, stress,
       json_remove(probe -> 'variant', '$.seed') AS variant, sum(hits) AS hits, sum(passes) AS passes, sum(runs - hits - passes) AS others,
       sum(run_seconds) AS seconds, max(created_at) AS measured_at
FROM observation_hits WHERE unbiased AND status = 'ran' AND runs > 0
GROUP BY cluster_id, hunt_id, commit_id, platform, emulated, variant;
CREATE INDEX issues_by_number ON issues (number);
CREATE INDEX issues_by_cluster ON issues (cluster_id);
CREATE VIEW cluster_issues AS
SELECT c.current_id AS cluster_id, i.id, i.number, i.url, i.state, i.origin, i.closed_at, i.fix_commit, i.verified_at,
       i.created_at
FROM clusters c JOIN issues i ON i.cluster_id = c.id
WHERE i.id = (SELECT rival.id FROM clusters alias JOIN issues rival ON rival.cluster_id = alias.id
              WHERE alias.current_id = c.current_id
              ORDER BY rival.state = 'gone', rival.state = 'duplicate', rival.state = 'pending', rival.state <> 'open',
                       rival.kept_id IS NOT NULL, rival.origin = 'filed', rival.cluster_id <> alias.current_id, rival.id LIMIT 1);
CREATE INDEX issue_news_unsent ON issue_news (issue_id) WHERE text IS NOT NULL;
CREATE INDEX reports_by_run ON reports (project_id, run) WHERE run IS NOT NULL;
CREATE INDEX tallies_by_value ON tallies (facet, value) WHERE facet = 'arch' OR facet = 'branch' OR facet = 'test';
CREATE INDEX clusters_muted ON clusters (id) WHERE muted;
CREATE INDEX hunts_by_state ON hunts (state, project_id);
CREATE VIEW cluster_totals AS
SELECT c.id, p.name AS project,
       (SELECT line FROM signatures WHERE cluster_id = c.id ORDER BY failures DESC, line) AS signature,
       min(s.kind) AS kind, sum(s.failures) AS failures, sum(s.rerun_failures) AS rerun_failures,
       min(s.first_seen) AS first_seen, coalesce(max(s.last_seen), max(s.last_hunted), min(s.first_seen)) AS last_seen,
       c.muted, min(s.infrastructure) AS infrastructure,
       (SELECT t.name FROM signatures JOIN tests t ON t.id = main_test_id WHERE cluster_id = c.id
        ORDER BY failures DESC, line) AS test
FROM clusters c JOIN signatures s ON s.cluster_id = c.id JOIN projects p ON p.id = c.project_id
GROUP BY c.id;
CREATE VIEW cluster_overview AS
SELECT t.*, coalesce(state, 'seen') AS state FROM cluster_totals t
LEFT JOIN (SELECT cluster_id, min(precedence), state FROM cluster_marks GROUP BY 1) ON cluster_id = t.id
WHERE failures + rerun_failures > 0;
CREATE VIEW project_totals AS
SELECT project_id, count(*) AS clusters, sum(failures) AS failures, sum(rerun_failures) AS rerun_failures,
       max(last_seen) AS last_seen
FROM (SELECT project_id, sum(failures) AS failures, sum(rerun_failures) AS rerun_failures, max(last_seen) AS last_seen
      FROM signatures WHERE failures + rerun_failures > 0 GROUP BY cluster_id)
GROUP BY project_id;
CREATE VIEW cluster_days AS
SELECT s.cluster_id, date(t.value * 86400, 'unixepoch') AS day, sum(t.failures) AS failures
FROM signatures s CROSS JOIN tallies t ON t.signature_id = s.id AND t.facet = 'day' GROUP BY 1, 2;
CREATE VIEW failure_details AS
SELECT f.id, s.cluster_id, p.name AS project, e.line AS signature, t.name AS test, f.platform, f.arch, f.stress,
       coalesce(r.commit_id, o.commit_id) AS commit_id, r.branch, r.job, r.run, r.attempt, r.url, r.file,
       coalesce(r.pull_request, 0) AS pull_request, o.hunt_id, f.created_at, f.evidence_id
FROM failures f JOIN signatures s ON s.id = f.signature_id JOIN projects p ON p.id = s.project_id
JOIN evidence e ON e.id = f.evidence_id LEFT JOIN reports r ON r.id = f.report_id
LEFT JOIN observations o ON o.id = f.observation_id LEFT JOIN tests t ON t.id = f.test_id;
CREATE INDEX sessions_by_expiry ON sessions (expires_at);
CREATE TRIGGER session_ends AFTER DELETE ON sessions WHEN old.owns_token BEGIN
    UPDATE tokens SET revoked_at = coalesce(revoked_at, unixepoch()) WHERE sha256 = old.token_sha256;
END;
CREATE INDEX workers_by_offer ON workers (offer, faults, host);
CREATE INDEX workers_by_host ON workers (host);
CREATE TRIGGER worker_came AFTER INSERT ON workers BEGIN
    INSERT INTO offers VALUES (new.offer, new.slots) ON CONFLICT DO UPDATE SET slots = slots + new.slots;
    UPDATE pool_workers SET offer = new.offer WHERE name = new.name;
END;
CREATE TRIGGER worker_changed AFTER UPDATE OF offer, slots ON workers BEGIN
    UPDATE offers SET slots = slots - old.slots WHERE offer = old.offer;
    INSERT INTO offers VALUES (new.offer, new.slots) ON CONFLICT DO UPDATE SET slots = slots + new.slots;
    DELETE FROM offers WHERE slots = 0;
END;
CREATE TRIGGER worker_left AFTER DELETE ON workers BEGIN
    UPDATE offers SET slots = slots - old.slots WHERE offer = old.offer;
    DELETE FROM offers WHERE slots = 0;
END;
CREATE INDEX jobs_waiting ON jobs (shape, hunt_id) WHERE lease IS NULL;
CREATE INDEX jobs_waiting_by_build ON jobs (build_key, commit_id, hunt_id) WHERE lease IS NULL;
CREATE INDEX jobs_waiting_by_host ON jobs (preferred_host) WHERE lease IS NULL AND preferred_host IS NOT NULL;
CREATE INDEX jobs_kept ON jobs (shared_ms, preferred_host) WHERE lease IS NULL;
CREATE INDEX hunts_in_turn ON hunts (project_id, origin, served_ms, revision, state) WHERE state = 'running';
CREATE TRIGGER job_leased_or_freed AFTER UPDATE OF lease ON jobs WHEN (old.lease IS NULL) <> (new.lease IS NULL) BEGIN
    INSERT INTO leased_jobs SELECT project_id, iif(new.lease IS NULL, -1, 1) FROM hunts WHERE id = new.hunt_id
    ON CONFLICT DO UPDATE SET jobs = jobs + excluded.jobs;
END;
CREATE TRIGGER leased_job_ended AFTER DELETE ON jobs WHEN old.lease IS NOT NULL BEGIN
    UPDATE leased_jobs SET jobs = jobs - 1 WHERE project_id = (SELECT project_id FROM hunts WHERE id = old.hunt_id);
END;
CREATE INDEX pool_workers_by_pool ON pool_workers (pool, platform);
CREATE INDEX source_runs_waiting ON source_runs (source_id, tries, finished_at DESC) WHERE waiting;
CREATE INDEX source_runs_detailed ON source_runs (source_id, finished_at) WHERE run <> '{}';
CREATE INDEX source_files_skipped ON source_files (run_id) WHERE skipped IS NOT NULL;
CREATE INDEX nights_running ON nights (project_id) WHERE state = 'running';
CREATE INDEX night_cells_by_night ON night_cells (night_id);
CREATE INDEX night_cells_by_hunt ON night_cells (hunt_id);
CREATE INDEX night_cells_waiting ON night_cells (night_id, platform, last_finished) WHERE hunt_id IS NULL AND note IS NULL;
CREATE INDEX night_cells_alike ON night_cells (test, platform, scenario, night_id);
CREATE INDEX hunts_of_nights ON hunts (created_at, project_id, runs, origin) WHERE origin = 'nightly';
CREATE INDEX hunts_on_request ON hunts (coalesce(ended_at, 1e18)) WHERE origin IN ('person', 'automatic');
CREATE INDEX failures_on_branches ON failures (created_at, signature_id, on_branch) WHERE on_branch;
CREATE INDEX reports_on_branches ON reports (project_id, created_at, pull_request) WHERE NOT pull_request;
CREATE INDEX run_examples_by_observation ON run_examples (observation_id);
CREATE INDEX hunts_by_commands ON hunts (commands);
CREATE INDEX failures_by_observation ON failures (observation_id, run) WHERE observation_id IS NOT NULL;
CREATE VIEW hunt_examples AS
SELECT h.id AS for_hunt, x.observation_id, x.run
FROM hunts h CROSS JOIN hunts peer ON peer.commands = h.commands CROSS JOIN run_examples x ON x.hunt_id = peer.id;
CREATE VIEW hunted_tests AS
SELECT h.id AS for_hunt, t.path, t.function_path FROM hunts h CROSS JOIN clusters c ON c.id = h.cluster_id
CROSS JOIN signatures s ON s.cluster_id = c.current_id
CROSS JOIN tallies y ON y.signature_id = s.id AND y.facet = 'test' CROSS JOIN tests t ON t.id = y.value;
CREATE VIEW bad_examples AS
SELECT x.* FROM hunt_examples x CROSS JOIN observations o ON o.id = x.observation_id
WHERE EXISTS (SELECT 1 FROM hunts h CROSS JOIN clusters c ON c.id = h.cluster_id
              CROSS JOIN hunt_examples hit ON hit.for_hunt = h.id
              CROSS JOIN observations there ON there.id = hit.observation_id AND there.commit_id IS o.commit_id
              CROSS JOIN failures f ON f.observation_id = hit.observation_id AND f.run = hit.run
              CROSS JOIN signatures s ON s.id = f.signature_id WHERE h.id = x.for_hunt AND +s.cluster_id = c.current_id);
CREATE VIEW hunt_failures AS
SELECT h.id AS for_hunt, o.id AS observation_id, o.commit_id, f.run, f.signature_id, f.test_id,
       CASE WHEN iif(o.matches IS NULL, s.cluster_id = c.current_id,
                     (SELECT matches FROM run_outcomes WHERE observation_id = o.id AND run = f.run)) THEN 'hit'
            WHEN (SELECT NOT max(instr(path, t.path) OR instr(t.path, path)) FROM hunted_tests WHERE for_hunt = h.id)
                 AND t.id IS NOT NULL AND t.name IS NOT h.spec ->> 'test_name'
                 AND (NOT EXISTS (SELECT 1 FROM hunted_tests WHERE for_hunt = h.id AND function_path = t.function_path)
                      OR EXISTS (SELECT 1 FROM bad_examples x WHERE x.for_hunt = h.id AND (
                          EXISTS (SELECT 1 FROM failures
                                  WHERE observation_id = x.observation_id AND run = x.run AND +test_id = t.id)
                          OR EXISTS (SELECT 1 FROM run_outcomes r CROSS JOIN outcomes u ON u.id = r.outcomes_id
                                     CROSS JOIN json_each(u.tests) j
                                     WHERE r.observation_id = x.observation_id AND r.run = x.run AND j.key = t.path))))
                 THEN 'neighbour'
            WHEN s.infrastructure THEN 'infrastructure' ELSE 'own' END AS relation
FROM hunts h LEFT JOIN clusters c ON c.id = h.cluster_id CROSS JOIN observations o ON o.commands = h.commands
CROSS JOIN failures f ON f.observation_id = o.id CROSS JOIN signatures s ON s.id = f.signature_id
LEFT JOIN tests t ON t.id = f.test_id;
CREATE VIEW hunt_outcomes AS
SELECT h.id AS for_hunt, o.id AS observation_id, o.commit_id, r.run, u.ran, u.skipped, u.tests <> '{}' AS has_names,
       (SELECT max(j.value) FROM hunted_tests t CROSS JOIN json_each(u.tests) j WHERE t.for_hunt = h.id
        AND (substr(j.key, -length(t.path)) = t.path OR substr(t.path, -length(j.key)) = j.key)) AS passed
FROM hunts h CROSS JOIN observations o ON o.commands = h.commands CROSS JOIN run_outcomes r ON r.observation_id = o.id
CROSS JOIN outcomes u ON u.id = r.outcomes_id;
CREATE VIEW neighbour_passes AS
SELECT for_hunt, observation_id, run FROM hunt_outcomes e
WHERE run > 0 AND (SELECT min(relation = 'neighbour') FROM hunt_failures
                   WHERE for_hunt = e.for_hunt AND observation_id = e.observation_id AND run = e.run)
AND coalesce(passed, ran IS NOT NULL AND EXISTS (
    SELECT 1 FROM hunt_examples CROSS JOIN hunt_outcomes known USING (for_hunt, observation_id, run)
    WHERE for_hunt = e.for_hunt AND ran <= e.ran AND skipped >= e.skipped
    AND iif(run = 0, commit_id IS e.commit_id, EXISTS (
        SELECT 1 FROM hunt_failures WHERE for_hunt = e.for_hunt AND observation_id = known.observation_id
        AND run = known.run AND relation = 'hit'))));
CREATE VIEW hunt_evidence AS
SELECT h.id AS for_hunt, o.id, o.hunt_id, o.job_id, o.commands, o.commit_id, o.platform, o.emulated, o.worker, o.host,
       o.concurrency, o.phase, o.scenario, o.stress, o.probe, o.status, o.message, o.runs,
       o.passes + iif(o.passes = o.runs, 0,
                      (SELECT count(*) FROM neighbour_passes WHERE for_hunt = h.id AND observation_id = o.id)) AS passes,
       o.matches, o.run_seconds, o.setup_seconds, o.built, o.created_at, c.current_id AS cluster_id,
       coalesce(o.matches, (SELECT count(DISTINCT f.run) FROM failures f JOIN signatures s ON s.id = f.signature_id
                            WHERE f.observation_id = o.id AND +s.cluster_id = c.current_id)) AS hits
FROM hunts h JOIN observations o ON o.commands = h.commands LEFT JOIN clusters c ON c.id = h.cluster_id
WHERE o.hunt_id = h.id OR (o.status = 'ran' AND (h.cluster_id IS NOT NULL OR o.matches IS NOT NULL)
                           AND o.created_at <= coalesce(h.ended_at, o.created_at));
CREATE INDEX failures_by_job ON failures (job_key, sources, created_at) WHERE job_key IS NOT NULL;
CREATE INDEX reports_by_job ON reports (job_key, result_sources, created_at) WHERE job_key IS NOT NULL AND result_sources > 0;
CREATE INDEX told_failures_by_signature ON told_failures (signature_id);
CREATE INDEX clusters_by_heir ON clusters (heir_id) WHERE heir_id IS NOT NULL;
CREATE INDEX hunts_by_missing_revision ON hunts (missing_revision, project_id) WHERE missing_revision IS NOT NULL;
CREATE VIEW cluster_marks (cluster_id, precedence, state) AS
SELECT id, 1, 'muted' FROM clusters WHERE muted AND merged_into IS NULL
UNION ALL
SELECT cluster_id, 2, 'fixed' FROM cluster_issues kept WHERE state = 'fixed'
AND NOT EXISTS (SELECT 1 FROM issues i JOIN hunts h ON h.id = i.verify_hunt_id
                WHERE i.id = kept.id AND (h.state = 'running' OR h.verdict IN ('not-fixed', 'untestable')))
UNION ALL
SELECT c.current_id, 2, 'fixed' FROM hunts h JOIN clusters c ON c.id = h.cluster_id WHERE h.verdict = 'fixed'
AND NOT EXISTS (SELECT 1 FROM signatures WHERE cluster_id = c.current_id AND last_seen > h.ended_at)
AND NOT EXISTS (SELECT 1 FROM clusters alias JOIN hunts later ON later.cluster_id = alias.id
                WHERE alias.current_id = c.current_id AND later.verdict = 'not-fixed' AND later.id > h.id)
UNION ALL
SELECT c.current_id, 3, 'hunting' FROM hunts h JOIN clusters c ON c.id = h.cluster_id WHERE h.state = 'running'
UNION ALL
SELECT c.current_id, 4, 'blamed' FROM hunts h JOIN clusters c ON c.id = h.cluster_id
WHERE h.goal = 'culprit' AND h.verdict = 'culprit'
UNION ALL
SELECT cluster_id, 5, 'reproduced' FROM signatures s
WHERE rerun_failures > 0 OR EXISTS (SELECT 1 FROM tallies WHERE signature_id = s.id AND facet = 'origin' AND value = 'nightly');
CREATE INDEX signatures_by_upgrade ON signatures (upgrade, project_id) WHERE upgrade IS NOT NULL;
CREATE INDEX decisions_undoable ON decisions (event_id) WHERE undone_by IS NULL AND NOT final;
CREATE INDEX known_matches_by_signature ON known_matches (signature_id);
CREATE INDEX quarantines_by_cluster ON quarantines (cluster_id);
CREATE INDEX quarantines_by_test ON quarantines (test_id);
CREATE INDEX quarantines_unended ON quarantines (project_id) WHERE ended_at IS NULL;
CREATE INDEX hunts_that_verified ON hunts (project_id, cluster_id, verdict) WHERE verdict = 'fixed';
CREATE INDEX failures_in_nights ON failures (signature_id, observation_id) WHERE observation_id IS NOT NULL AND on_branch;
CREATE INDEX hunts_started_with ON hunts (started_with) WHERE started_with IS NOT NULL;
CREATE VIEW test_history AS
SELECT p.name AS project, t.name AS test, nullif(d.platform, '') AS platform, date(d.day * 86400, 'unixepoch') AS day,
       sum(d.passed) AS passed, sum(d.failed) AS failed
FROM test_days d JOIN tests t ON t.id = d.test_id JOIN projects p ON p.id = t.project_id
GROUP BY d.day, d.test_id, d.platform;
CREATE INDEX reports_of_retries ON reports (project_id, run, job, attempt) WHERE attempt > 1;
CREATE VIEW fresh_failed_reports AS
SELECT r.created_at / 86400 AS day, r.project_id, iif(r.run IS NULL, CAST(r.id AS TEXT), json_array(r.run, r.job)) AS job,
       r.attempt, coalesce(r.platform, '') AS platform, r.id AS report_id,
       iif(r.pull_request, r.project_id || ' ' || coalesce(r.branch, r.commit_id, r.run, r.id), NULL) AS pull_request,
       EXISTS (SELECT 1 FROM reports later WHERE later.project_id = r.project_id AND later.run = r.run
               AND later.job IS r.job AND later.attempt > 1 AND later.attempt > r.attempt) AS retried,
       (SELECT group_concat(DISTINCT iif(EXISTS (SELECT 1 FROM test_results t WHERE t.test_id = f.test_id
                                                 AND t.created_at = r.created_at AND t.report_id = r.id AND t.passed),
                                         -f.signature_id, f.signature_id))
        FROM failures f WHERE f.report_id = r.id) AS signatures
FROM reports r;
CREATE INDEX joined_signatures_by_into ON joined_signatures (into_id);
CREATE INDEX hunts_by_cost ON hunts (ended_at, project_id, cluster_id, seconds, origin)
WHERE origin IN ('person', 'automatic');
PRAGMA writable_schema=OFF;
COMMIT;
