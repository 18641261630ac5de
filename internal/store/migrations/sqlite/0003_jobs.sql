-- +goose Up

-- An account's share of a queue, the queues that it may use, and its limits; NULL and -1 are none.
ALTER TABLE accounts ADD weight INTEGER NOT NULL DEFAULT 1;
ALTER TABLE accounts ADD queues BLOB;
ALTER TABLE accounts ADD max_file_size INTEGER NOT NULL DEFAULT -1;
ALTER TABLE accounts ADD quota_units INTEGER NOT NULL DEFAULT -1;
DROP INDEX accounts_capped;

-- The units so far come from the ledger. A day's name starts with its month's.
ALTER TABLE tallies ADD units INTEGER NOT NULL DEFAULT 0;
UPDATE tallies SET units = (SELECT coalesce(sum(u.units - u.former_units), 0) FROM usage u
    WHERE u.account = tallies.account AND (tallies.period = 'total' OR u.day LIKE tallies.period || '%'));

-- The table is made anew so that its large columns stay last, where a read of the others does not pass through them.
-- inputs, step_files and outputs are JSON lists of files, in which a size of -1 has not been measured yet.
-- queue is the one that the customer named, and step_queue the one where the job waits or runs.
-- run_at is set while a queued job is delayed, and so not in line. token is the seq of the job token that submitted it, or 0.
CREATE TABLE new_jobs (
    seq           INTEGER PRIMARY KEY,
    salt          INTEGER NOT NULL,
    account       TEXT NOT NULL,
    token         INTEGER NOT NULL,
    queue         TEXT NOT NULL,
    step_queue    TEXT NOT NULL,
    next_steps    TEXT NOT NULL,
    status        TEXT NOT NULL,
    priority      INTEGER NOT NULL,
    ticket        INTEGER NOT NULL,
    run_at        INTEGER NOT NULL,
    sequence      INTEGER NOT NULL,
    iteration     INTEGER NOT NULL,
    runs          INTEGER NOT NULL,
    units         INTEGER NOT NULL,
    created       INTEGER NOT NULL,
    admitted      INTEGER NOT NULL,
    started       INTEGER NOT NULL,
    run_started   INTEGER NOT NULL,
    finished      INTEGER NOT NULL,
    expires       INTEGER NOT NULL,
    keep          INTEGER NOT NULL,
    lease_hash    BLOB,
    lease_expires INTEGER NOT NULL,
    contract      TEXT NOT NULL,
    trace         TEXT NOT NULL,
    stage         TEXT NOT NULL,
    percent       REAL NOT NULL,
    file_name     TEXT NOT NULL,
    named_by_url  INTEGER NOT NULL,
    unmeasured    INTEGER NOT NULL,
    deduplicate   INTEGER NOT NULL,
    content_hash  TEXT NOT NULL,
    error_code    TEXT NOT NULL,
    error_message TEXT NOT NULL,
    outputs       TEXT NOT NULL,
    inputs        TEXT NOT NULL,
    step_files    TEXT NOT NULL,
    file_url      BLOB,
    callback      BLOB,
    metadata      BLOB,
    logs          TEXT NOT NULL,
    input         BLOB,
    step_input    BLOB,
    result        BLOB
) STRICT;
INSERT INTO new_jobs SELECT
    seq, salt, account, 0, queue, queue, '', status, 0, ticket, 0, sequence, iteration, runs, -1,
    created, admitted, started, run_started, finished, expires, keep, lease_hash, lease_expires,
    contract, trace, stage, percent, file_name, named_by_url, input_size < 0, deduplicate, content_hash, error_code, error_message,
    iif(output_file = '', '', json_array(json_object('key', output_file, 'name', output_name, 'size', iif(input_size < 0, -1, output_size)))),
    iif(input_file = '', '', json_array(json_object('key', input_file, 'name', file_name, 'size', input_size))),
    '', file_url, callback, NULL, logs, input, NULL, result
    FROM jobs;
DROP TABLE jobs;
ALTER TABLE new_jobs RENAME TO jobs;
CREATE INDEX jobs_by_account ON jobs (account, queue, status);
CREATE INDEX jobs_by_queue ON jobs (queue, status);
CREATE INDEX jobs_unadmitted ON jobs (status, account) WHERE ticket = 0 AND finished = 0;
CREATE INDEX jobs_in_line ON jobs (step_queue, account, priority DESC, ticket) WHERE status = 'queued' AND run_at = 0;
CREATE INDEX jobs_delayed ON jobs (step_queue, run_at) WHERE status = 'queued' AND run_at > 0;
CREATE INDEX jobs_by_lease ON jobs (lease_expires) WHERE lease_expires > 0;
CREATE INDEX jobs_by_expiry ON jobs (expires) WHERE expires > 0;
CREATE INDEX jobs_by_content ON jobs (account, content_hash) WHERE content_hash <> '';
CREATE INDEX jobs_unmeasured ON jobs (seq) WHERE unmeasured;

-- A job's lists count in its account, as the rest of its row does.
UPDATE accounts SET row_bytes = row_bytes +
    (SELECT coalesce(sum(octet_length(inputs) + octet_length(outputs)), 0) FROM jobs WHERE account = accounts.id AND NOT unmeasured);

-- How many jobs besides the first have a file. A file that only one has needs no row.
CREATE TABLE shares (
    key    TEXT NOT NULL PRIMARY KEY,
    others INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A line is one account's waiting jobs in one queue. Lines start jobs in the order of their turn.
-- weight and room are copied from the account. version is its queue's as of the line's last change.
CREATE TABLE lines (
    account     TEXT NOT NULL,
    queue       TEXT NOT NULL,
    version     INTEGER NOT NULL,
    turn        INTEGER NOT NULL,
    taken       INTEGER NOT NULL,
    weight      INTEGER NOT NULL,
    room        INTEGER NOT NULL,
    waiting     INTEGER NOT NULL,
    lowered     INTEGER NOT NULL,
    last_ticket INTEGER NOT NULL,
    PRIMARY KEY (account, queue)
) STRICT, WITHOUT ROWID;
CREATE INDEX lines_by_version ON lines (queue, version);
INSERT INTO lines SELECT j.account, j.queue, 1, min(j.ticket), 0, 1,
    iif(a.max_running < 0, -1, max(a.max_running - a.running, 0)), sum(j.status = 'queued'), 0, max(j.ticket)
    FROM jobs j JOIN accounts a ON a.id = j.account WHERE j.status IN ('queued', 'running') GROUP BY j.account, j.queue;

-- A line's jobs are counted by priority, per block of tickets. Size 0 counts all of a priority other than 0.
DROP TABLE queue_blocks;
CREATE TABLE line_blocks (
    queue    TEXT NOT NULL,
    account  TEXT NOT NULL,
    size     INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    block    INTEGER NOT NULL,
    waiting  INTEGER NOT NULL,
    PRIMARY KEY (queue, account, size, priority, block)
) STRICT, WITHOUT ROWID;
INSERT INTO line_blocks SELECT queue, account, 64, 0, ticket / 64, count(*) FROM jobs WHERE status = 'queued' GROUP BY queue, account, ticket / 64;
INSERT INTO line_blocks SELECT queue, account, 4096, 0, ticket / 4096, count(*) FROM jobs WHERE status = 'queued' GROUP BY queue, account, ticket / 4096;

-- Of a queue's waiting jobs some are delayed, the first of them until next_due at the earliest.
-- worked is when a run last began or ended, and is 0 until a worker has claimed from the queue.
ALTER TABLE queues RENAME last_ticket TO last_turn;
ALTER TABLE queues ADD version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE queues ADD delayed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE queues ADD next_due INTEGER NOT NULL DEFAULT 0;
ALTER TABLE queues ADD worked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE queues ADD several_files INTEGER NOT NULL DEFAULT 0;
UPDATE queues SET worked = 1 WHERE running > 0 OR average_run > 0 OR name IN (SELECT queue FROM workers);

-- A job token may submit so many jobs to one queue. It ends with the key that made it. uploads counts its open ones.
CREATE TABLE job_tokens (
    seq           INTEGER PRIMARY KEY,
    salt          INTEGER NOT NULL,
    hash          BLOB NOT NULL UNIQUE,
    key_hash      BLOB NOT NULL,
    account       TEXT NOT NULL,
    queue         TEXT NOT NULL,
    jobs          INTEGER NOT NULL,
    used          INTEGER NOT NULL,
    uploads       INTEGER NOT NULL,
    max_file_size INTEGER NOT NULL,
    expires       INTEGER NOT NULL,
    callback      BLOB,
    metadata      BLOB,
    input         BLOB
) STRICT;
CREATE INDEX job_tokens_by_account ON job_tokens (account);
CREATE INDEX job_tokens_by_expiry ON job_tokens (expires);

-- A resumable upload is a file in parts, until a job takes it. One that has ended counts in no account, and waits to be removed.
CREATE TABLE uploads (
    seq        INTEGER PRIMARY KEY,
    salt       INTEGER NOT NULL,
    account    TEXT NOT NULL,
    token      INTEGER NOT NULL,
    length     INTEGER NOT NULL,
    received   INTEGER NOT NULL,
    parts      INTEGER NOT NULL,
    file_bytes INTEGER NOT NULL,
    row_bytes  INTEGER NOT NULL,
    expires    INTEGER NOT NULL,
    ended      INTEGER NOT NULL,
    name       TEXT NOT NULL,
    metadata   TEXT NOT NULL
) STRICT;
CREATE INDEX uploads_by_account ON uploads (account) WHERE NOT ended;
CREATE INDEX uploads_by_expiry ON uploads (expires);

CREATE TABLE upload_parts (
    upload INTEGER NOT NULL,
    number INTEGER NOT NULL,
    key    TEXT NOT NULL,
    PRIMARY KEY (upload, number)
) STRICT, WITHOUT ROWID;
