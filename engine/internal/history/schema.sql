CREATE TABLE groups (
  id          INTEGER PRIMARY KEY,
  fingerprint TEXT NOT NULL UNIQUE,
  signature   TEXT NOT NULL
);

CREATE TABLE variants (
  id       INTEGER PRIMARY KEY,
  group_id INTEGER NOT NULL REFERENCES groups,
  variant  TEXT NOT NULL,
  frames   TEXT NOT NULL, -- of its first sighting: a function a line, innermost first
  UNIQUE (group_id, variant)
);

CREATE TABLE sightings (
  group_id    INTEGER NOT NULL REFERENCES groups,
  stated_time INTEGER NOT NULL, -- as time, or 0 if the input states none
  identity    INTEGER NOT NULL, -- a hash, by which a sighting is known when it is read again
  variant_id  INTEGER NOT NULL REFERENCES variants,
  time        INTEGER NOT NULL, -- Unix seconds: the input's, or else the run's
  release     TEXT NOT NULL,
  source      TEXT NOT NULL,
  line        INTEGER NOT NULL,
  PRIMARY KEY (group_id, stated_time, identity)
) WITHOUT ROWID;

-- The sightings, summed.
CREATE TABLE days (
  group_id   INTEGER NOT NULL REFERENCES groups,
  day        TEXT NOT NULL, -- 2026-10-01, in UTC
  release    TEXT NOT NULL,
  count      INTEGER NOT NULL,
  first_time INTEGER NOT NULL,
  last_time  INTEGER NOT NULL,
  PRIMARY KEY (group_id, day, release)
) WITHOUT ROWID;
