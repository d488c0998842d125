-- A state.db of schema version 1. Every later release must open it, so it never changes.
PRAGMA application_id = 1668248677;
PRAGMA user_version = 1;
CREATE TABLE submissions (
  first_job INTEGER PRIMARY KEY, jobs INTEGER NOT NULL, key INTEGER NOT NULL,
  owner INTEGER NOT NULL, tenant TEXT NOT NULL, uid INTEGER NOT NULL, gid INTEGER NOT NULL,
  groups TEXT NOT NULL, name TEXT NOT NULL, summary TEXT NOT NULL, device TEXT NOT NULL,
  slots INTEGER NOT NULL, memory_bytes INTEGER NOT NULL, priority INTEGER NOT NULL,
  time_limit INTEGER, after TEXT NOT NULL, after_any INTEGER NOT NULL, first_task INTEGER,
  task_step INTEGER NOT NULL, attached INTEGER NOT NULL, recipe_bytes INTEGER NOT NULL,
  submitted INTEGER NOT NULL, environment BLOB, umask INTEGER NOT NULL, soft_limits TEXT NOT NULL,
  folder BLOB NOT NULL, argv BLOB NOT NULL);
CREATE TABLE environments (sha256 BLOB NOT NULL UNIQUE, entries BLOB NOT NULL);
CREATE TABLE jobs (
  id INTEGER PRIMARY KEY, submission INTEGER NOT NULL, state TEXT NOT NULL DEFAULT 'waiting',
  exit_code INTEGER, started INTEGER NOT NULL DEFAULT 0, ended INTEGER NOT NULL DEFAULT 0,
  log_bytes INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '');
CREATE TABLE accounts (
  tenant TEXT PRIMARY KEY, slot_time INTEGER NOT NULL, period_began INTEGER NOT NULL,
  period_slot_time INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE drained (device TEXT, slot INTEGER, PRIMARY KEY (device, slot)) WITHOUT ROWID;
CREATE TABLE models (name TEXT PRIMARY KEY, file BLOB NOT NULL);
CREATE TABLE counters (last_forgotten_job INTEGER NOT NULL, barriers INTEGER NOT NULL);
INSERT INTO counters VALUES (9, 4);
-- GREETING=hello, PATH=/usr/bin:/bin
INSERT INTO environments VALUES (x'01', x'4752454554494e473d68656c6c6f00504154483d2f7573722f62696e3a2f62696e00');
INSERT INTO submissions VALUES (1, 2, 11, 0, 'lab', 0, 0, '', '', 'false', 'cpu', 1, 0, 0, NULL, '', 0, 0, 1, 0, 90,
  1700000000000000000, x'01', 18, '', x'2f', x'66616c736500');
-- sh -c 'echo $GREETING $COTENANT_TASK $PWD'
INSERT INTO submissions VALUES (3, 2, 12, 0, 'lab', 0, 0, '', 'greet', 'sh -c ...', 'cpu', 1, 0, 2, 60000000000, '1-2', 1, 5, 2, 0, 120,
  1700000001000000000, x'01', 18, '', x'2f', x'7368002d63006563686f20244752454554494e472024434f54454e414e545f5441534b202450574400');
INSERT INTO jobs VALUES (1, 1, 'failed', 3, 1700000002000000000, 1700000003000000000, 0, 'it exited with status 3');
INSERT INTO jobs VALUES (2, 1, 'running', NULL, 1700000002000000000, 0, 0, '');
INSERT INTO jobs VALUES (3, 3, 'waiting', NULL, 0, 0, 0, '');
INSERT INTO jobs VALUES (4, 3, 'waiting', NULL, 0, 0, 0, '');
INSERT INTO accounts VALUES ('lab', 90000000000, 1700000000000000000, 30000000000);
INSERT INTO drained VALUES ('cpu', 1);
