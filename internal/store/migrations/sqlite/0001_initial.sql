-- +goose Up

-- Times are Unix nanoseconds, and 0 is no time. A seq is a number that only
-- rises and stays close to that clock; with its salt it makes a row's UUID.

CREATE TABLE installation (
    id        TEXT NOT NULL PRIMARY KEY,
    key_check BLOB NOT NULL,
    files     TEXT NOT NULL,
    -- A backup needs the files until then.
    files_held INTEGER NOT NULL DEFAULT 0
) STRICT;

-- The highest seq that each writer has committed.
CREATE TABLE writers (
    slot INTEGER PRIMARY KEY,
    seq  INTEGER NOT NULL
) STRICT;
INSERT INTO writers VALUES (0, 0);

CREATE TABLE accounts (
    id             TEXT NOT NULL PRIMARY KEY,
    seq            INTEGER NOT NULL,
    version        INTEGER NOT NULL,
    name           TEXT NOT NULL,
    contract       TEXT NOT NULL,
    secrets        BLOB NOT NULL,
    quota_jobs     INTEGER NOT NULL,
    quota_period   TEXT NOT NULL,
    max_unfinished INTEGER NOT NULL,
    max_running    INTEGER NOT NULL,
    disabled       INTEGER NOT NULL,
    deleting       INTEGER NOT NULL,
    unfinished     INTEGER NOT NULL,
    running        INTEGER NOT NULL,
    held           INTEGER NOT NULL,
    trimmed        INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX accounts_by_seq ON accounts (seq);
CREATE INDEX accounts_deleting ON accounts (id) WHERE deleting;
CREATE INDEX accounts_holding ON accounts (id) WHERE held > 0;
CREATE INDEX accounts_capped ON accounts (id) WHERE max_running >= 0;

CREATE TABLE keys (
    seq     INTEGER PRIMARY KEY,
    salt    INTEGER NOT NULL,
    hash    BLOB NOT NULL UNIQUE,
    role    TEXT NOT NULL,
    account TEXT NOT NULL,
    name    TEXT NOT NULL,
    hint    TEXT NOT NULL,
    expires INTEGER NOT NULL
) STRICT;
CREATE INDEX keys_by_account ON keys (account);

CREATE TABLE tallies (
    account  TEXT NOT NULL,
    period   TEXT NOT NULL,
    used     INTEGER NOT NULL,
    reserved INTEGER NOT NULL,
    alerted  INTEGER NOT NULL,
    PRIMARY KEY (account, period)
) STRICT, WITHOUT ROWID;

CREATE TABLE usage (
    account TEXT NOT NULL,
    day     TEXT NOT NULL,
    queue   TEXT NOT NULL,
    jobs    INTEGER NOT NULL,
    units   INTEGER NOT NULL,
    PRIMARY KEY (account, day, queue)
) STRICT, WITHOUT ROWID;
CREATE INDEX usage_by_day ON usage (day);

CREATE TABLE receipts (
    account TEXT NOT NULL,
    key     TEXT NOT NULL,
    expires INTEGER NOT NULL,
    answer  BLOB NOT NULL,
    PRIMARY KEY (account, key)
) STRICT;
CREATE INDEX receipts_by_expiry ON receipts (expires);

CREATE TABLE queues (
    name        TEXT NOT NULL PRIMARY KEY,
    last_ticket INTEGER NOT NULL,
    waiting     INTEGER NOT NULL,
    running     INTEGER NOT NULL,
    average_run INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE queue_blocks (
    queue   TEXT NOT NULL,
    size    INTEGER NOT NULL,
    block   INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    PRIMARY KEY (queue, size, block)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    seq           INTEGER PRIMARY KEY,
    salt          INTEGER NOT NULL,
    account       TEXT NOT NULL,
    queue         TEXT NOT NULL,
    status        TEXT NOT NULL,
    ticket        INTEGER NOT NULL,
    sequence      INTEGER NOT NULL,
    iteration     INTEGER NOT NULL,
    runs          INTEGER NOT NULL,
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
    input_file    TEXT NOT NULL,
    deduplicate   INTEGER NOT NULL,
    content_hash  TEXT NOT NULL,
    output_file   TEXT NOT NULL,
    output_name   TEXT NOT NULL,
    error_code    TEXT NOT NULL,
    error_message TEXT NOT NULL,
    file_url      BLOB,
    callback      BLOB,
    logs          TEXT NOT NULL,
    input         BLOB,
    result        BLOB
) STRICT;
CREATE INDEX jobs_by_account ON jobs (account);
CREATE INDEX jobs_by_queue ON jobs (queue);
CREATE INDEX jobs_by_status ON jobs (status);
CREATE INDEX jobs_unadmitted ON jobs (status, account) WHERE ticket = 0 AND finished = 0;
CREATE INDEX jobs_in_line ON jobs (queue, ticket, account) WHERE status = 'queued';
CREATE INDEX jobs_by_lease ON jobs (lease_expires) WHERE lease_expires > 0;
CREATE INDEX jobs_by_expiry ON jobs (expires) WHERE expires > 0;
CREATE INDEX jobs_by_content ON jobs (account, content_hash) WHERE content_hash <> '';

CREATE TABLE files (
    key    TEXT NOT NULL PRIMARY KEY,
    inline INTEGER NOT NULL,
    data   BLOB
) STRICT;

CREATE TABLE endpoints (
    seq           INTEGER PRIMARY KEY,
    salt          INTEGER NOT NULL,
    account       TEXT NOT NULL,
    failing_since INTEGER NOT NULL,
    settings      BLOB NOT NULL
) STRICT;
CREATE INDEX endpoints_by_account ON endpoints (account);
CREATE INDEX endpoints_failing ON endpoints (seq) WHERE failing_since > 0;

CREATE TABLE contracts (
    id     INTEGER PRIMARY KEY,
    loaded INTEGER NOT NULL,
    source BLOB NOT NULL
) STRICT;

CREATE TABLE event_types (
    name        TEXT NOT NULL PRIMARY KEY,
    seq         INTEGER NOT NULL,
    version     INTEGER NOT NULL,
    description TEXT NOT NULL,
    example     BLOB,
    schema      BLOB
) STRICT;

CREATE TABLE events (
    seq      INTEGER PRIMARY KEY,
    salt     INTEGER NOT NULL,
    at       INTEGER NOT NULL,
    account  TEXT NOT NULL,
    type     TEXT NOT NULL,
    subject  TEXT NOT NULL,
    job      INTEGER NOT NULL,
    contract INTEGER NOT NULL,
    test     INTEGER NOT NULL,
    trace    TEXT NOT NULL,
    skipped  BLOB,
    data     BLOB NOT NULL
) STRICT;
CREATE INDEX events_by_account ON events (account);
CREATE INDEX events_by_job ON events (job) WHERE job > 0;

-- A delivery's row holds its latest attempt; earlier ones are in attempts.
-- due is 0 for a delivery in line, a time for a retry, and -1 once it has ended.
CREATE TABLE deliveries (
    event       INTEGER NOT NULL,
    lane        INTEGER NOT NULL,
    salt        INTEGER NOT NULL,
    account     TEXT NOT NULL,
    type        TEXT NOT NULL,
    contract    INTEGER NOT NULL,
    callback    BLOB,
    url         TEXT NOT NULL,
    status      TEXT NOT NULL DEFAULT 'pending',
    due         INTEGER NOT NULL DEFAULT 0,
    failures    INTEGER NOT NULL DEFAULT 0,
    note        TEXT NOT NULL DEFAULT '',
    number      INTEGER NOT NULL DEFAULT 0,
    at          INTEGER NOT NULL DEFAULT 0,
    duration    INTEGER NOT NULL DEFAULT 0,
    status_code INTEGER NOT NULL DEFAULT 0,
    error       TEXT NOT NULL DEFAULT '',
    response    TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (event, lane)
) STRICT, WITHOUT ROWID;
CREATE INDEX deliveries_due ON deliveries (lane, due, event) WHERE due >= 0;
CREATE INDEX deliveries_by_stream ON deliveries (lane, type, event);
CREATE INDEX deliveries_failed ON deliveries (status, event) WHERE status = 'retrying' OR status = 'abandoned';
CREATE INDEX deliveries_failed_by_stream ON deliveries (lane, type, status, event) WHERE status = 'retrying' OR status = 'abandoned';

-- A stream is the deliveries of one type in one lane. The log is searched by
-- merging streams, so one index serves account, endpoint and type in any mix.
CREATE TABLE streams (
    lane    INTEGER NOT NULL,
    type    TEXT NOT NULL,
    account TEXT NOT NULL,
    UNIQUE (lane, type)
) STRICT;
CREATE INDEX streams_by_account ON streams (account, lane, type);
CREATE INDEX streams_by_type ON streams (type, lane);

CREATE TABLE attempts (
    event       INTEGER NOT NULL,
    lane        INTEGER NOT NULL,
    number      INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    duration    INTEGER NOT NULL,
    status_code INTEGER NOT NULL,
    error       TEXT NOT NULL,
    response    TEXT NOT NULL,
    PRIMARY KEY (event, lane, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE replays (
    seq         INTEGER PRIMARY KEY,
    salt        INTEGER NOT NULL,
    account     TEXT NOT NULL,
    recovery    INTEGER NOT NULL,
    filter      BLOB NOT NULL,
    after_event INTEGER NOT NULL,
    after_lane  INTEGER NOT NULL,
    count       INTEGER NOT NULL,
    queued      INTEGER NOT NULL,
    finished    INTEGER NOT NULL
) STRICT;
CREATE INDEX replays_by_finish ON replays (finished);

-- The charts' sums, in buckets of time that start at began. Lane 0 is a whole
-- account, and the account '' is all of them.
CREATE TABLE traffic (
    account   TEXT NOT NULL,
    lane      INTEGER NOT NULL,
    width     INTEGER NOT NULL,
    began     INTEGER NOT NULL,
    succeeded INTEGER NOT NULL,
    failed    INTEGER NOT NULL,
    duration  INTEGER NOT NULL,
    PRIMARY KEY (account, lane, width, began)
) STRICT, WITHOUT ROWID;
CREATE INDEX traffic_by_age ON traffic (width, began);
CREATE INDEX traffic_failing ON traffic (width, began, failed) WHERE failed > 0 AND lane > 0;

-- The peak of a gauge in each bucket. The row of width 0 is its present value.
CREATE TABLE levels (
    gauge  TEXT NOT NULL,
    width  INTEGER NOT NULL,
    began  INTEGER NOT NULL,
    height INTEGER NOT NULL,
    PRIMARY KEY (gauge, width, began)
) STRICT, WITHOUT ROWID;

CREATE TABLE workers (
    name    TEXT NOT NULL,
    queue   TEXT NOT NULL,
    since   INTEGER NOT NULL,
    seen    INTEGER NOT NULL,
    claimed INTEGER NOT NULL,
    PRIMARY KEY (name, queue)
) STRICT, WITHOUT ROWID;

-- Events from SQL or a broker that could not be accepted.
CREATE TABLE rejections (
    seq     INTEGER PRIMARY KEY,
    salt    INTEGER NOT NULL,
    source  TEXT NOT NULL,
    reason  TEXT NOT NULL,
    message BLOB NOT NULL
) STRICT;

-- Events that applications have published from SQL. Only a backup of PostgreSQL has any.
CREATE TABLE outbox (
    id      INTEGER PRIMARY KEY,
    account TEXT NOT NULL,
    type    TEXT NOT NULL,
    subject TEXT NOT NULL,
    data    TEXT NOT NULL
) STRICT;
