-- A state.db of schema version 2. Every later release must open it, so it never changes.
PRAGMA application_id = 1668248677;
PRAGMA user_version = 2;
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
  log_bytes INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '', energy INTEGER);
CREATE TABLE accounts (
  tenant TEXT PRIMARY KEY, slot_time INTEGER NOT NULL, period_began INTEGER NOT NULL,
  period_slot_time INTEGER NOT NULL, energy INTEGER NOT NULL DEFAULT 0,
  period_energy INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
CREATE TABLE drained (device TEXT, slot INTEGER, PRIMARY KEY (device, slot)) WITHOUT ROWID;
CREATE TABLE models (name TEXT PRIMARY KEY, file BLOB NOT NULL);
CREATE TABLE counters (last_forgotten_job INTEGER NOT NULL, barriers INTEGER NOT NULL);
CREATE TABLE usage (
  second INTEGER, heading INTEGER, tenant TEXT, device TEXT, energy INTEGER NOT NULL,
  time INTEGER NOT NULL, unmetered INTEGER NOT NULL,
  PRIMARY KEY (second, heading, tenant, device)) WITHOUT ROWID;
CREATE TABLE gaps (
  began INTEGER, meter TEXT, ended INTEGER NOT NULL, reason TEXT NOT NULL,
  PRIMARY KEY (began, meter)) WITHOUT ROWID;
CREATE TABLE meters (meter TEXT PRIMARY KEY, idle_w REAL, awake_w REAL) WITHOUT ROWID;
CREATE TABLE power_terms (
  meter TEXT, work INTEGER, slot_w REAL, pace_w REAL, pace REAL, slot_variance REAL,
  pace_variance REAL, covariance REAL, PRIMARY KEY (meter, work)) WITHOUT ROWID;
INSERT INTO counters VALUES (0, 0);
INSERT INTO submissions VALUES (1, 1, 11, 0, '=lab, "x"', 0, 0, '', '', 'true', 'cpu', 1, 0, 0, NULL, '', 0, NULL, 1, 0, 90,
  1761435000000000000, NULL, 18, '', x'', x'');
INSERT INTO jobs VALUES (1, 1, 'done', 0, 1761435001000000000, 1761435002000000000, 0, '', 1500000);
INSERT INTO accounts VALUES ('=lab, "x"', 10800000000000, 1761435000000000000, 0, 7200000000000, 0);
-- At 23:30:07 UTC on 25 October 2025, and at 22:00 on the next day.
INSERT INTO usage VALUES
  (1761435007, 0, '', 'gpu0', 5400000000000, 900000000000, 0),
  (1761435007, 1, '', 'gpu0', 1800000000000, 0, 0),
  (1761435007, 3, '=lab, "x"', 'gpu0', 3600000000000, 3600000000000, 0),
  (1761435007, 3, '=lab, "x"', 'cpu', 0, 3600000000000, 3600000000000),
  (1761516000, 0, '', 'gpu0', 5400000000000, 900000000000, 0),
  (1761516000, 1, '', 'gpu0', 1700000000000, 0, 0),
  (1761516000, 2, '', 'gpu0', 100000000000, 0, 0),
  (1761516000, 3, '=lab, "x"', 'gpu0', 3600000000000, 3600000000000, 0);
INSERT INTO gaps VALUES (1761435100000000000, 'gpu0', 1761435101000000000, 'its counter was reset');
INSERT INTO meters VALUES ('gpu0, NVIDIA H100 80GB HBM3, 8 slots, NVML', 124.5, 1.5);
INSERT INTO power_terms VALUES ('gpu0, NVIDIA H100 80GB HBM3, 8 slots, NVML', -5, 10, 60, 2000, 4, 9, -3);
