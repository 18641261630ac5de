-- +goose Up

-- What each account stores, in the file store and in the database, and its limit; -1 is none of its own.
ALTER TABLE accounts ADD max_stored INTEGER NOT NULL DEFAULT -1;
ALTER TABLE accounts ADD file_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD row_bytes INTEGER NOT NULL DEFAULT 0;

-- A job with an input_size of -1 is from format 1, and counts once background work has measured its files.
ALTER TABLE jobs ADD input_size INTEGER NOT NULL DEFAULT -1;
ALTER TABLE jobs ADD output_size INTEGER NOT NULL DEFAULT 0;
CREATE INDEX jobs_unmeasured ON jobs (seq) WHERE input_size < 0;

-- A file_name that is only the end of the file_url gives way to the name in the answer.
ALTER TABLE jobs ADD named_by_url INTEGER NOT NULL DEFAULT 0;

-- The bytes that an event adds to its account's row_bytes. Events of format 1 add none.
ALTER TABLE events ADD charged INTEGER NOT NULL DEFAULT 0;

-- Lists merge runs of these indexes, so that no mix of filters has to scan.
DROP INDEX jobs_by_account;
DROP INDEX jobs_by_queue;
DROP INDEX jobs_by_status;
CREATE INDEX jobs_by_account ON jobs (account, queue, status);
CREATE INDEX jobs_by_queue ON jobs (queue, status);
CREATE INDEX events_by_type ON events (type, account);
DROP INDEX deliveries_by_stream;
DROP INDEX deliveries_failed_by_stream;
CREATE INDEX deliveries_by_stream ON deliveries (lane, type, status, event);

-- A URL's path may be a secret. Background work moves each url of format 1 to sealed_url.
ALTER TABLE deliveries ADD sealed_url BLOB;
CREATE INDEX deliveries_unsealed ON deliveries (event, lane) WHERE url <> '';

-- When a delivery ended without an attempt.
ALTER TABLE deliveries ADD ended INTEGER NOT NULL DEFAULT 0;

-- An unfiltered delivery waits for its endpoint's filter. If that refuses the event, a skip takes its place.
ALTER TABLE deliveries ADD unfiltered INTEGER NOT NULL DEFAULT 0;
CREATE TABLE skips (
    event  INTEGER NOT NULL,
    lane   INTEGER NOT NULL,
    reason INTEGER NOT NULL,
    detail TEXT NOT NULL,
    PRIMARY KEY (event, lane)
) STRICT, WITHOUT ROWID;

-- An endpoint's version is new at each change of its settings. The index tells which have changed without reading any.
ALTER TABLE endpoints ADD version INTEGER NOT NULL DEFAULT 0;
DROP INDEX endpoints_by_account;
CREATE INDEX endpoints_by_account ON endpoints (account, seq, version);

-- The part of a day's usage that was a deleted account's, which only the operator sees.
-- Format 1 did not record it, so it is taken to be all from before the day on which the id's present account was made.
ALTER TABLE usage ADD former_jobs INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD former_units INTEGER NOT NULL DEFAULT 0;
UPDATE usage SET former_jobs = jobs, former_units = units
    WHERE NOT EXISTS (SELECT 1 FROM accounts a WHERE a.id = usage.account AND date(a.seq / 1000000000, 'unixepoch') <= usage.day);

-- The operator's idempotency keys now have a prefix. A key of format 1 may be anyone's, so it stays good for both.
INSERT INTO receipts (account, key, expires, answer) SELECT account, 'operator' || char(9) || key, expires, answer FROM receipts;
