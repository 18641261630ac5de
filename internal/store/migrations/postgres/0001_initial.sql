-- +goose Up

-- These are SQLite's tables, column for column, and after them what several nodes need.
-- An index of SQLite's ends in the row's seq without saying so.

CREATE TABLE ringback.installation (
    id        text COLLATE "C" NOT NULL PRIMARY KEY,
    key_check bytea NOT NULL,
    files     text NOT NULL,
    -- A backup needs the files until then.
    files_held bigint NOT NULL DEFAULT 0
);

-- The highest seq that each writer has committed.
CREATE TABLE ringback.writers (
    slot bigint PRIMARY KEY,
    seq  bigint NOT NULL
);

CREATE TABLE ringback.accounts (
    id             text COLLATE "C" NOT NULL PRIMARY KEY,
    seq            bigint NOT NULL,
    version        bigint NOT NULL,
    name           text NOT NULL,
    contract       text NOT NULL,
    secrets        bytea NOT NULL,
    quota_jobs     bigint NOT NULL,
    quota_period   text NOT NULL,
    max_unfinished bigint NOT NULL,
    max_running    bigint NOT NULL,
    disabled       boolean NOT NULL,
    deleting       boolean NOT NULL,
    unfinished     bigint NOT NULL,
    running        bigint NOT NULL,
    held           bigint NOT NULL,
    trimmed        bigint NOT NULL
);
CREATE INDEX accounts_by_seq ON ringback.accounts (seq);
CREATE INDEX accounts_deleting ON ringback.accounts (id) WHERE deleting;
CREATE INDEX accounts_holding ON ringback.accounts (id) WHERE held > 0;
CREATE INDEX accounts_capped ON ringback.accounts (id) WHERE max_running >= 0;

CREATE TABLE ringback.keys (
    seq     bigint PRIMARY KEY,
    salt    bigint NOT NULL,
    hash    bytea NOT NULL UNIQUE,
    role    text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    name    text NOT NULL,
    hint    text NOT NULL,
    expires bigint NOT NULL
);
CREATE INDEX keys_by_account ON ringback.keys (account, seq);

CREATE TABLE ringback.tallies (
    account  text COLLATE "C" NOT NULL,
    period   text COLLATE "C" NOT NULL,
    used     bigint NOT NULL,
    reserved bigint NOT NULL,
    alerted  bigint NOT NULL,
    PRIMARY KEY (account, period)
);

CREATE TABLE ringback.usage (
    account text COLLATE "C" NOT NULL,
    day     text COLLATE "C" NOT NULL,
    queue   text COLLATE "C" NOT NULL,
    jobs    bigint NOT NULL,
    units   bigint NOT NULL,
    PRIMARY KEY (account, day, queue)
);
CREATE INDEX usage_by_day ON ringback.usage (day);

CREATE TABLE ringback.receipts (
    account text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    expires bigint NOT NULL,
    answer  bytea NOT NULL,
    PRIMARY KEY (account, key)
);
CREATE INDEX receipts_by_expiry ON ringback.receipts (expires);

CREATE TABLE ringback.queues (
    name        text COLLATE "C" NOT NULL PRIMARY KEY,
    last_ticket bigint NOT NULL,
    waiting     bigint NOT NULL,
    running     bigint NOT NULL,
    average_run bigint NOT NULL
);

CREATE TABLE ringback.queue_blocks (
    queue   text COLLATE "C" NOT NULL,
    size    bigint NOT NULL,
    block   bigint NOT NULL,
    waiting bigint NOT NULL,
    PRIMARY KEY (queue, size, block)
);

CREATE TABLE ringback.jobs (
    seq           bigint PRIMARY KEY,
    salt          bigint NOT NULL,
    account       text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    status        text COLLATE "C" NOT NULL,
    ticket        bigint NOT NULL,
    sequence      bigint NOT NULL,
    iteration     bigint NOT NULL,
    runs          bigint NOT NULL,
    created       bigint NOT NULL,
    admitted      bigint NOT NULL,
    started       bigint NOT NULL,
    run_started   bigint NOT NULL,
    finished      bigint NOT NULL,
    expires       bigint NOT NULL,
    keep          bigint NOT NULL,
    lease_hash    bytea,
    lease_expires bigint NOT NULL,
    contract      text NOT NULL,
    trace         text NOT NULL,
    stage         text NOT NULL,
    percent       double precision NOT NULL,
    file_name     text NOT NULL,
    input_file    text NOT NULL,
    deduplicate   boolean NOT NULL,
    content_hash  text COLLATE "C" NOT NULL,
    output_file   text NOT NULL,
    output_name   text NOT NULL,
    error_code    text NOT NULL,
    error_message text NOT NULL,
    file_url      bytea,
    callback      bytea,
    logs          text NOT NULL,
    input         bytea,
    result        bytea
);
CREATE INDEX jobs_by_account ON ringback.jobs (account, seq);
CREATE INDEX jobs_by_queue ON ringback.jobs (queue, seq);
CREATE INDEX jobs_by_status ON ringback.jobs (status, seq);
CREATE INDEX jobs_unadmitted ON ringback.jobs (status, account, seq) WHERE ticket = 0 AND finished = 0;
CREATE INDEX jobs_in_line ON ringback.jobs (queue, ticket, account) WHERE status = 'queued';
CREATE INDEX jobs_by_lease ON ringback.jobs (lease_expires) WHERE lease_expires > 0;
CREATE INDEX jobs_by_expiry ON ringback.jobs (expires) WHERE expires > 0;
CREATE INDEX jobs_by_content ON ringback.jobs (account, content_hash) WHERE content_hash <> '';

CREATE TABLE ringback.files (
    key    text COLLATE "C" NOT NULL PRIMARY KEY,
    inline boolean NOT NULL,
    data   bytea
);

CREATE TABLE ringback.endpoints (
    seq           bigint PRIMARY KEY,
    salt          bigint NOT NULL,
    account       text COLLATE "C" NOT NULL,
    failing_since bigint NOT NULL,
    settings      bytea NOT NULL
);
CREATE INDEX endpoints_by_account ON ringback.endpoints (account, seq);
CREATE INDEX endpoints_failing ON ringback.endpoints (seq) WHERE failing_since > 0;

CREATE TABLE ringback.contracts (
    id     bigint PRIMARY KEY,
    loaded bigint NOT NULL,
    source bytea NOT NULL
);

CREATE TABLE ringback.event_types (
    name        text COLLATE "C" NOT NULL PRIMARY KEY,
    seq         bigint NOT NULL,
    version     bigint NOT NULL,
    description text NOT NULL,
    example     bytea,
    schema      bytea
);

CREATE TABLE ringback.events (
    seq      bigint PRIMARY KEY,
    salt     bigint NOT NULL,
    at       bigint NOT NULL,
    account  text COLLATE "C" NOT NULL,
    type     text COLLATE "C" NOT NULL,
    subject  text NOT NULL,
    job      bigint NOT NULL,
    contract bigint NOT NULL,
    test     boolean NOT NULL,
    trace    text NOT NULL,
    skipped  bytea,
    data     bytea NOT NULL
);
CREATE INDEX events_by_account ON ringback.events (account, seq);
CREATE INDEX events_by_job ON ringback.events (job, seq) WHERE job > 0;

-- A delivery's row holds its latest attempt; earlier ones are in attempts.
-- due is 0 for a delivery in line, a time for a retry, and -1 once it has ended.
CREATE TABLE ringback.deliveries (
    event       bigint NOT NULL,
    lane        bigint NOT NULL,
    salt        bigint NOT NULL,
    account     text COLLATE "C" NOT NULL,
    type        text COLLATE "C" NOT NULL,
    contract    bigint NOT NULL,
    callback    bytea,
    url         text NOT NULL,
    status      text COLLATE "C" NOT NULL DEFAULT 'pending',
    due         bigint NOT NULL DEFAULT 0,
    failures    bigint NOT NULL DEFAULT 0,
    note        text NOT NULL DEFAULT '',
    number      bigint NOT NULL DEFAULT 0,
    at          bigint NOT NULL DEFAULT 0,
    duration    bigint NOT NULL DEFAULT 0,
    status_code bigint NOT NULL DEFAULT 0,
    error       text NOT NULL DEFAULT '',
    response    text NOT NULL DEFAULT '',
    PRIMARY KEY (event, lane)
);
CREATE INDEX deliveries_due ON ringback.deliveries (lane, due, event) WHERE due >= 0;
CREATE INDEX deliveries_by_stream ON ringback.deliveries (lane, type, event);
CREATE INDEX deliveries_failed ON ringback.deliveries (status, event, lane) WHERE status = 'retrying' OR status = 'abandoned';
CREATE INDEX deliveries_failed_by_stream ON ringback.deliveries (lane, type, status, event) WHERE status = 'retrying' OR status = 'abandoned';

-- A stream is the deliveries of one type in one lane. The log is searched by
-- merging streams, so one index serves account, endpoint and type in any mix.
CREATE TABLE ringback.streams (
    lane    bigint NOT NULL,
    type    text COLLATE "C" NOT NULL,
    account text COLLATE "C" NOT NULL,
    PRIMARY KEY (lane, type)
);
CREATE INDEX streams_by_account ON ringback.streams (account, lane, type);
CREATE INDEX streams_by_type ON ringback.streams (type, lane);

CREATE TABLE ringback.attempts (
    event       bigint NOT NULL,
    lane        bigint NOT NULL,
    number      bigint NOT NULL,
    at          bigint NOT NULL,
    duration    bigint NOT NULL,
    status_code bigint NOT NULL,
    error       text NOT NULL,
    response    text NOT NULL,
    PRIMARY KEY (event, lane, number)
);

CREATE TABLE ringback.replays (
    seq         bigint PRIMARY KEY,
    salt        bigint NOT NULL,
    account     text COLLATE "C" NOT NULL,
    recovery    boolean NOT NULL,
    filter      bytea NOT NULL,
    after_event bigint NOT NULL,
    after_lane  bigint NOT NULL,
    count       bigint NOT NULL,
    queued      bigint NOT NULL,
    finished    bigint NOT NULL
);
CREATE INDEX replays_by_finish ON ringback.replays (finished);

-- The charts' sums, in buckets of time that start at began. Lane 0 is a whole
-- account, and the account '' is all of them.
CREATE TABLE ringback.traffic (
    account   text COLLATE "C" NOT NULL,
    lane      bigint NOT NULL,
    width     bigint NOT NULL,
    began     bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed    bigint NOT NULL,
    duration  bigint NOT NULL,
    PRIMARY KEY (account, lane, width, began)
);
CREATE INDEX traffic_by_age ON ringback.traffic (width, began);
CREATE INDEX traffic_failing ON ringback.traffic (width, began, failed) WHERE failed > 0 AND lane > 0;

-- The peak of a gauge in each bucket. The row of width 0 is its present value.
CREATE TABLE ringback.levels (
    gauge  text COLLATE "C" NOT NULL,
    width  bigint NOT NULL,
    began  bigint NOT NULL,
    height bigint NOT NULL,
    PRIMARY KEY (gauge, width, began)
);

CREATE TABLE ringback.workers (
    name    text COLLATE "C" NOT NULL,
    queue   text COLLATE "C" NOT NULL,
    since   bigint NOT NULL,
    seen    bigint NOT NULL,
    claimed bigint NOT NULL,
    PRIMARY KEY (name, queue)
);

-- Events from SQL or a broker that could not be accepted.
CREATE TABLE ringback.rejections (
    seq     bigint PRIMARY KEY,
    salt    bigint NOT NULL,
    source  text NOT NULL,
    reason  text NOT NULL,
    message bytea NOT NULL
);

-- Compressing would cost more CPU than all else that is done with an event.
ALTER TABLE ringback.events ALTER data SET STORAGE EXTERNAL;
ALTER TABLE ringback.files ALTER data SET STORAGE EXTERNAL;
-- These change in every batch, which is cheap while the new version fits on the same page.
ALTER TABLE ringback.writers SET (fillfactor = 10);
ALTER TABLE ringback.queues SET (fillfactor = 10);
ALTER TABLE ringback.accounts SET (fillfactor = 70);
ALTER TABLE ringback.tallies SET (fillfactor = 70);
-- Their small indexes of unfinished rows fill with dead entries, however large the history is.
ALTER TABLE ringback.deliveries SET (autovacuum_vacuum_scale_factor = 0.02, vacuum_index_cleanup = on);
ALTER TABLE ringback.jobs SET (autovacuum_vacuum_scale_factor = 0.02, vacuum_index_cleanup = on);

-- A node's slot is its writer's. Its epoch is never used again.
CREATE TABLE ringback.nodes (
    epoch   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    slot    bigint NOT NULL UNIQUE,
    expires timestamptz NOT NULL,
    -- Its waiting claims, by queue.
    idle    jsonb NOT NULL DEFAULT '{}'
);

-- A partition with no row is free.
CREATE TABLE ringback.partitions (
    id    bigint PRIMARY KEY,
    epoch bigint NOT NULL REFERENCES ringback.nodes ON DELETE CASCADE
);

-- What a batch left for the other nodes.
CREATE TABLE ringback.news (
    slot bigint NOT NULL,
    seq  bigint NOT NULL,
    at   timestamptz NOT NULL DEFAULT now(),
    body bytea NOT NULL,
    PRIMARY KEY (slot, seq)
);
CREATE INDEX news_by_age ON ringback.news (at);

-- Events that applications have published from SQL, until a node takes them.
CREATE TABLE ringback.outbox (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account text NOT NULL,
    type    text NOT NULL,
    subject text NOT NULL,
    data    text NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

-- These check nothing, so that they never fail the application's transaction.
CREATE FUNCTION ringback.publish(account text, type text, data text, subject text DEFAULT NULL) RETURNS void
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS $$ INSERT INTO ringback.outbox (account, type, data, subject) VALUES (coalesce($1, ''), coalesce($2, ''), coalesce($3, ''), coalesce($4, '')) $$;
CREATE FUNCTION ringback.publish(account text, type text, data json, subject text DEFAULT NULL) RETURNS void
    LANGUAGE sql AS 'SELECT ringback.publish($1, $2, $3::text, $4)';
CREATE FUNCTION ringback.publish(account text, type text, data jsonb, subject text DEFAULT NULL) RETURNS void
    LANGUAGE sql AS 'SELECT ringback.publish($1, $2, $3::text, $4)';
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA ringback FROM PUBLIC;
