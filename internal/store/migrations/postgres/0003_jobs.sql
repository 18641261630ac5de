-- +goose Up
-- SQLite's file of this number says what the changes to the shared tables are for.

ALTER TABLE ringback.news RENAME TO change_log;
ALTER INDEX ringback.news_pkey RENAME TO change_log_pkey;
ALTER INDEX ringback.news_by_age RENAME TO change_log_by_age;

-- A node of format 2 that was frozen meanwhile has lost its row, and cannot join again.
DELETE FROM ringback.nodes;
ALTER TABLE ringback.nodes ADD CONSTRAINT nodes_format CHECK (format >= 3);

ALTER TABLE ringback.accounts
    ADD weight        bigint NOT NULL DEFAULT 1,
    ADD queues        bytea,
    ADD max_file_size bigint NOT NULL DEFAULT -1,
    ADD quota_units   bigint NOT NULL DEFAULT -1;
DROP INDEX ringback.accounts_capped;

ALTER TABLE ringback.tallies ADD units bigint NOT NULL DEFAULT 0;
UPDATE ringback.tallies SET units = (SELECT coalesce(sum(u.units - u.former_units), 0) FROM ringback.usage u
    WHERE u.account = tallies.account AND (tallies.period = 'total' OR u.day LIKE tallies.period || '%'));

DROP INDEX ringback.jobs_in_line, ringback.jobs_unmeasured;
ALTER TABLE ringback.jobs
    ADD token      bigint NOT NULL DEFAULT 0,
    ADD step_queue text COLLATE "C" NOT NULL DEFAULT '',
    ADD next_steps text NOT NULL DEFAULT '',
    ADD priority   bigint NOT NULL DEFAULT 0,
    ADD run_at     bigint NOT NULL DEFAULT 0,
    ADD units      bigint NOT NULL DEFAULT -1,
    ADD unmeasured boolean NOT NULL DEFAULT false,
    ADD outputs    text NOT NULL DEFAULT '',
    ADD inputs     text NOT NULL DEFAULT '',
    ADD step_files text NOT NULL DEFAULT '',
    ADD metadata   bytea,
    ADD step_input bytea;
UPDATE ringback.jobs SET step_queue = queue, unmeasured = input_size < 0,
    outputs = CASE WHEN output_file = '' THEN '' ELSE json_build_array(json_build_object(
        'key', output_file, 'name', output_name, 'size', CASE WHEN input_size < 0 THEN -1 ELSE output_size END))::text END,
    inputs = CASE WHEN input_file = '' THEN '' ELSE json_build_array(json_build_object(
        'key', input_file, 'name', file_name, 'size', input_size))::text END;
ALTER TABLE ringback.jobs DROP input_file, DROP input_size, DROP output_file, DROP output_name, DROP output_size;
CREATE INDEX jobs_in_line ON ringback.jobs (step_queue, account, priority DESC, ticket) WHERE status = 'queued' AND run_at = 0;
CREATE INDEX jobs_delayed ON ringback.jobs (step_queue, run_at, seq) WHERE status = 'queued' AND run_at > 0;
CREATE INDEX jobs_unmeasured ON ringback.jobs (seq) WHERE unmeasured;

UPDATE ringback.accounts SET row_bytes = row_bytes +
    (SELECT coalesce(sum(octet_length(inputs) + octet_length(outputs)), 0) FROM ringback.jobs WHERE account = accounts.id AND NOT unmeasured);

CREATE TABLE ringback.shares (
    key    text COLLATE "C" NOT NULL PRIMARY KEY,
    others bigint NOT NULL
);

CREATE TABLE ringback.lines (
    account     text COLLATE "C" NOT NULL,
    queue       text COLLATE "C" NOT NULL,
    version     bigint NOT NULL,
    turn        bigint NOT NULL,
    taken       bigint NOT NULL,
    weight      bigint NOT NULL,
    room        bigint NOT NULL,
    waiting     bigint NOT NULL,
    lowered     bigint NOT NULL,
    last_ticket bigint NOT NULL,
    PRIMARY KEY (account, queue)
) WITH (autovacuum_vacuum_scale_factor = 0.02, vacuum_index_cleanup = on);
CREATE INDEX lines_by_version ON ringback.lines (queue, version);
INSERT INTO ringback.lines SELECT j.account, j.queue, 1, min(j.ticket), 0, 1,
    CASE WHEN a.max_running < 0 THEN -1 ELSE greatest(a.max_running - a.running, 0) END, count(*) FILTER (WHERE j.status = 'queued'), 0, max(j.ticket)
    FROM ringback.jobs j JOIN ringback.accounts a ON a.id = j.account WHERE j.status IN ('queued', 'running') GROUP BY j.account, j.queue, a.id;

DROP TABLE ringback.queue_blocks;
CREATE TABLE ringback.line_blocks (
    queue    text COLLATE "C" NOT NULL,
    account  text COLLATE "C" NOT NULL,
    size     bigint NOT NULL,
    priority bigint NOT NULL,
    block    bigint NOT NULL,
    waiting  bigint NOT NULL,
    PRIMARY KEY (queue, account, size, priority, block)
) WITH (fillfactor = 70);
INSERT INTO ringback.line_blocks SELECT queue, account, size, 0, ticket / size, count(*)
    FROM ringback.jobs, (VALUES (64), (4096)) sizes (size) WHERE status = 'queued' GROUP BY queue, account, size, ticket / size;

ALTER TABLE ringback.queues RENAME last_ticket TO last_turn;
ALTER TABLE ringback.queues
    ADD version       bigint NOT NULL DEFAULT 1,
    ADD delayed       bigint NOT NULL DEFAULT 0,
    ADD next_due      bigint NOT NULL DEFAULT 0,
    ADD worked        bigint NOT NULL DEFAULT 0,
    ADD several_files boolean NOT NULL DEFAULT false;
UPDATE ringback.queues SET worked = 1 WHERE running > 0 OR average_run > 0 OR name IN (SELECT queue FROM ringback.workers);

CREATE TABLE ringback.job_tokens (
    seq           bigint PRIMARY KEY,
    salt          bigint NOT NULL,
    hash          bytea NOT NULL UNIQUE,
    key_hash      bytea NOT NULL,
    account       text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    jobs          bigint NOT NULL,
    used          bigint NOT NULL,
    uploads       bigint NOT NULL,
    max_file_size bigint NOT NULL,
    expires       bigint NOT NULL,
    callback      bytea,
    metadata      bytea,
    input         bytea
);
CREATE INDEX job_tokens_by_account ON ringback.job_tokens (account);
CREATE INDEX job_tokens_by_expiry ON ringback.job_tokens (expires);

CREATE TABLE ringback.uploads (
    seq        bigint PRIMARY KEY,
    salt       bigint NOT NULL,
    account    text COLLATE "C" NOT NULL,
    token      bigint NOT NULL,
    length     bigint NOT NULL,
    received   bigint NOT NULL,
    parts      bigint NOT NULL,
    file_bytes bigint NOT NULL,
    row_bytes  bigint NOT NULL,
    expires    bigint NOT NULL,
    ended      boolean NOT NULL,
    name       text NOT NULL,
    metadata   text NOT NULL
);
CREATE INDEX uploads_by_account ON ringback.uploads (account) WHERE NOT ended;
CREATE INDEX uploads_by_expiry ON ringback.uploads (expires);

CREATE TABLE ringback.upload_parts (
    upload bigint NOT NULL,
    number bigint NOT NULL,
    key    text NOT NULL,
    PRIMARY KEY (upload, number)
);
