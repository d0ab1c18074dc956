-- Small values with an owner and an expiry. The columns beside record repeat parts of it, for the indexes.
-- After this script, moveReminders fills the table with the reminders that were in state.
CREATE TABLE records (
    kind    bytea,
    key     bytea,
    person  bytea,          -- null for nobody's
    thread  bytea,          -- null for no thread's
    expires timestamptz,    -- null for never
    due     timestamptz,    -- null for never
    record  bytea NOT NULL, -- chat.Record
    PRIMARY KEY (kind, key)
);
CREATE INDEX ON records (person, kind, key) WHERE person IS NOT NULL;
CREATE INDEX ON records (thread, kind, key) WHERE thread IS NOT NULL;
CREATE INDEX ON records (kind, due, key) WHERE due IS NOT NULL;
CREATE INDEX ON records (expires) WHERE expires IS NOT NULL;

-- The open waits, of which approvals are one kind. Their turns hold the rest.
ALTER TABLE approvals RENAME TO waits;
ALTER TABLE waits ADD kind bytea NOT NULL DEFAULT 'approval';
ALTER TABLE waits ALTER kind DROP DEFAULT;

-- How far ahead a time lay when it was written. If it lies further ahead now, the server's clock has stepped back.
ALTER TABLE bookings ADD reach interval NOT NULL DEFAULT '0';
ALTER TABLE nodes ADD lease interval;
