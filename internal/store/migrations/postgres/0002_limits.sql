-- +goose Up
-- SQLite's file of this number says what each change is for.

-- A node of format 1 that was frozen meanwhile has lost its row, and cannot join again without naming a format.
DELETE FROM ringback.nodes;
ALTER TABLE ringback.nodes ADD format bigint NOT NULL;

ALTER TABLE ringback.accounts
    ADD max_stored bigint NOT NULL DEFAULT -1,
    ADD file_bytes bigint NOT NULL DEFAULT 0,
    ADD row_bytes  bigint NOT NULL DEFAULT 0;

ALTER TABLE ringback.jobs
    ADD input_size   bigint NOT NULL DEFAULT -1,
    ADD output_size  bigint NOT NULL DEFAULT 0,
    ADD named_by_url boolean NOT NULL DEFAULT false;
CREATE INDEX jobs_unmeasured ON ringback.jobs (seq) WHERE input_size < 0;

ALTER TABLE ringback.events ADD charged bigint NOT NULL DEFAULT 0;

DROP INDEX ringback.jobs_by_account, ringback.jobs_by_queue, ringback.jobs_by_status;
CREATE INDEX jobs_by_account ON ringback.jobs (account, queue, status, seq);
CREATE INDEX jobs_by_queue ON ringback.jobs (queue, status, seq);
CREATE INDEX events_by_type ON ringback.events (type, account, seq);
DROP INDEX ringback.deliveries_by_stream, ringback.deliveries_failed_by_stream;
CREATE INDEX deliveries_by_stream ON ringback.deliveries (lane, type, status, event);

ALTER TABLE ringback.deliveries
    ADD sealed_url bytea,
    ADD ended      bigint NOT NULL DEFAULT 0,
    ADD unfiltered boolean NOT NULL DEFAULT false;
CREATE INDEX deliveries_unsealed ON ringback.deliveries (event, lane) WHERE url <> '';

CREATE TABLE ringback.skips (
    event  bigint NOT NULL,
    lane   bigint NOT NULL,
    reason bigint NOT NULL,
    detail text NOT NULL,
    PRIMARY KEY (event, lane)
);

ALTER TABLE ringback.endpoints ADD version bigint NOT NULL DEFAULT 0;

ALTER TABLE ringback.usage
    ADD former_jobs  bigint NOT NULL DEFAULT 0,
    ADD former_units bigint NOT NULL DEFAULT 0;
UPDATE ringback.usage SET former_jobs = jobs, former_units = units
    WHERE NOT EXISTS (SELECT FROM ringback.accounts a
        WHERE a.id = usage.account AND to_char(to_timestamp(a.seq / 1000000000) AT TIME ZONE 'UTC', 'YYYY-MM-DD') <= usage.day);

INSERT INTO ringback.receipts (account, key, expires, answer)
    SELECT account, 'operator' || chr(9) || key, expires, answer FROM ringback.receipts;
