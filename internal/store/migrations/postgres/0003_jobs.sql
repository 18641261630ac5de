-- +goose Up
-- SQLite's file of this number says what the changes to the shared tables are for.

ALTER TABLE ringback.news RENAME TO change_log;
ALTER INDEX ringback.news_pkey RENAME TO change_log_pkey;
ALTER INDEX ringback.news_by_age RENAME TO change_log_by_age;
