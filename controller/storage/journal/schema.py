"""The journal's tables. A released migration is never edited."""

from controller.storage.database import Migration
from estimators.domain.vocabulary import LATEST

MIGRATIONS: tuple[Migration, ...] = (
    (
        # A changed reading gets a new id, which is how the InfluxDB cursor finds it.
        """CREATE TABLE readings (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, roadway TEXT NOT NULL,
            flow REAL NOT NULL, speed REAL, UNIQUE (time, roadway))""",
        """CREATE TABLE sign_log (
            start INTEGER PRIMARY KEY, end INTEGER NOT NULL, message TEXT NOT NULL)""",
        # From a row with no message on, its origin is no longer a source of confirmations.
        """CREATE TABLE confirmations (
            origin TEXT NOT NULL, time INTEGER NOT NULL, until INTEGER NOT NULL, message TEXT,
            PRIMARY KEY (origin, time)) WITHOUT ROWID""",
        """CREATE TABLE flights (
            scheduled INTEGER NOT NULL, direction TEXT NOT NULL, flight TEXT NOT NULL,
            known_from INTEGER NOT NULL, known_until INTEGER NOT NULL,
            seats INTEGER, estimated INTEGER, cancelled INTEGER NOT NULL,
            PRIMARY KEY (scheduled, direction, flight, known_from)) WITHOUT ROWID""",
        """CREATE TABLE decisions (
            id INTEGER PRIMARY KEY, decided_at INTEGER NOT NULL, time INTEGER NOT NULL,
            expires INTEGER NOT NULL, message TEXT NOT NULL, source TEXT NOT NULL, reason TEXT NOT NULL,
            departures_ratio REAL, arrivals_ratio REAL, proposed TEXT, until INTEGER, operator TEXT)""",
        "CREATE INDEX decisions_by_time ON decisions (decided_at)",
        """CREATE TABLE actions (
            id INTEGER PRIMARY KEY, time INTEGER NOT NULL, operator TEXT NOT NULL, kind TEXT NOT NULL,
            detail TEXT NOT NULL, reason TEXT NOT NULL)""",
        "CREATE INDEX actions_by_time ON actions (time)",
        """CREATE TABLE set_aside (
            id INTEGER PRIMARY KEY, time INTEGER NOT NULL, origin TEXT NOT NULL, cause TEXT NOT NULL,
            content TEXT NOT NULL, UNIQUE (origin, cause, content))""",
        "CREATE TABLE memory (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    ),
    (
        # An alarm of the whole service is in every site's journal.
        """CREATE TABLE alarms (
            id INTEGER PRIMARY KEY, name TEXT NOT NULL, subject TEXT NOT NULL, whole_service INTEGER NOT NULL,
            detail TEXT NOT NULL, start INTEGER NOT NULL, end INTEGER,
            acknowledged_by TEXT, acknowledged_at INTEGER)""",
        "CREATE INDEX alarms_by_end ON alarms (end)",
        "ALTER TABLE decisions ADD COLUMN cause TEXT NOT NULL DEFAULT 'unknown'",
        "ALTER TABLE decisions ADD COLUMN severity TEXT NOT NULL DEFAULT 'info'",
    ),
    (
        "ALTER TABLE actions ADD COLUMN via TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE decisions ADD COLUMN mode TEXT",
        # The mode of an earlier proposal is known only from the words of the mode changes around it.
        """UPDATE decisions SET mode = coalesce(
            (SELECT iif(detail LIKE 'Changed from % to shadow%', 'shadow', 'approve') FROM actions
             WHERE kind = 'mode' AND detail LIKE 'Changed%' AND time <= decided_at ORDER BY time DESC, id DESC LIMIT 1),
            (SELECT iif(detail LIKE 'Changed from shadow%', 'shadow', 'approve') FROM actions
             WHERE kind = 'mode' AND detail LIKE 'Changed%' ORDER BY time, id LIMIT 1),
            (SELECT value FROM memory WHERE key = 'configured_mode')) WHERE proposed IS NOT NULL""",
        "CREATE INDEX overrides_by_end ON decisions (until) WHERE until IS NOT NULL",
        "CREATE INDEX alarms_by_start ON alarms (start)",
    ),
    (
        """CREATE TABLE lanes (
            id INTEGER PRIMARY KEY, feed TEXT NOT NULL, roadway TEXT NOT NULL, name TEXT NOT NULL,
            first INTEGER NOT NULL, last INTEGER NOT NULL, last_counted INTEGER NOT NULL, samples INTEGER NOT NULL,
            closed INTEGER NOT NULL, share REAL, share_vehicles REAL NOT NULL,
            empty_since INTEGER, forgone REAL NOT NULL, judged_until INTEGER NOT NULL)""",
        """CREATE TABLE samples (
            start INTEGER NOT NULL, lane INTEGER NOT NULL, serial INTEGER NOT NULL, seconds INTEGER NOT NULL,
            count REAL, speed REAL, recounts INTEGER NOT NULL DEFAULT 0,
            PRIMARY KEY (start, lane, serial)) WITHOUT ROWID""",
        # A step is open while it has a due time. Its gap is null until it is first combined.
        """CREATE TABLE feed_steps (
            roadway TEXT NOT NULL, start INTEGER NOT NULL, due REAL, gap TEXT,
            PRIMARY KEY (roadway, start)) WITHOUT ROWID""",
        "CREATE INDEX open_feed_steps ON feed_steps (start) WHERE due IS NOT NULL",
        "CREATE TABLE feed_failures (feed TEXT PRIMARY KEY, in_a_row INTEGER NOT NULL, cause TEXT NOT NULL)",
    ),
    (
        """CREATE TABLE withdrawals (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, roadway TEXT NOT NULL)""",
        "CREATE INDEX withdrawals_by_time ON withdrawals (time)",
        """CREATE TRIGGER reading_removed AFTER DELETE ON readings
           BEGIN INSERT INTO withdrawals (time, roadway) VALUES (old.time, old.roadway); END""",
        # REPLACE fires no trigger for the row that it deletes. With no flow, a reading loses its critical ratio.
        """CREATE TRIGGER speed_removed BEFORE INSERT ON readings WHEN new.speed IS NULL OR new.flow = 0
           BEGIN INSERT INTO withdrawals (time, roadway) SELECT time, roadway FROM readings
           WHERE (time, roadway) = (new.time, new.roadway) AND speed IS NOT NULL; END""",
        "CREATE TABLE refused_points (stream TEXT NOT NULL, id INTEGER NOT NULL, PRIMARY KEY (stream, id))",
    ),
    ("CREATE INDEX proposals_by_time ON decisions (decided_at) WHERE proposed IS NOT NULL",),
    (
        "ALTER TABLE flights ADD COLUMN aliases TEXT",
        "ALTER TABLE flights ADD COLUMN import_id INTEGER",
        "CREATE TABLE flight_sources (key TEXT PRIMARY KEY, heard INTEGER NOT NULL, longest_pause REAL)",
        # One with no origin is the removal of a period.
        """CREATE TABLE imports (
            id INTEGER PRIMARY KEY, time INTEGER NOT NULL, operator TEXT NOT NULL, kind TEXT NOT NULL, origin TEXT,
            start INTEGER NOT NULL, end INTEGER NOT NULL, added INTEGER NOT NULL, replaced INTEGER NOT NULL,
            removed INTEGER NOT NULL, undone_at INTEGER, undoable INTEGER NOT NULL)""",
        """CREATE TABLE undo_records (
            import_id INTEGER NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (import_id, name))""",
    ),
    (
        "ALTER TABLE withdrawals ADD COLUMN step INTEGER NOT NULL DEFAULT 900",
        *(
            statement.format(table=f"readings_{minutes}m", step=60 * minutes)
            for minutes in (5, 1)
            for statement in (
                """CREATE TABLE {table} (
                    id INTEGER PRIMARY KEY AUTOINCREMENT, time INTEGER NOT NULL, roadway TEXT NOT NULL,
                    flow REAL NOT NULL, speed REAL, UNIQUE (time, roadway))""",
                """CREATE TRIGGER {table}_removed AFTER DELETE ON {table}
                   BEGIN INSERT INTO withdrawals (time, roadway, step) VALUES (old.time, old.roadway, {step}); END""",
                """CREATE TRIGGER {table}_speed_removed BEFORE INSERT ON {table} WHEN new.speed IS NULL
                   BEGIN INSERT INTO withdrawals (time, roadway, step) SELECT time, roadway, {step} FROM {table}
                   WHERE (time, roadway) = (new.time, new.roadway) AND speed IS NOT NULL; END""",
            )
        ),
    ),
    (
        # A row is one version of an entry.
        """CREATE TABLE calendar (
            id INTEGER PRIMARY KEY, entry INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL,
            content TEXT NOT NULL, known_from INTEGER NOT NULL, known_until INTEGER NOT NULL,
            operator TEXT NOT NULL, import_id INTEGER, withdrawn_by_import INTEGER)""",
        "CREATE INDEX calendar_by_entry ON calendar (entry)",
        "CREATE INDEX calendar_by_end ON calendar (end)",
    ),
    (
        "ALTER TABLE lanes ADD COLUMN condition TEXT",
        "ALTER TABLE lanes ADD COLUMN condition_start INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE lanes ADD COLUMN condition_end INTEGER NOT NULL DEFAULT 0",
        f"""UPDATE lanes SET condition = 'dead', condition_start = empty_since, condition_end = {LATEST}
            WHERE empty_since NOT NULL AND forgone >= 40""",
        "ALTER TABLE lanes DROP COLUMN empty_since",
        "ALTER TABLE lanes DROP COLUMN forgone",
    ),
)
