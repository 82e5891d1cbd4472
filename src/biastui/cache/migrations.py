"""The store's schema, as ordered steps. A released step is never edited: add another."""

APPLICATION_ID = 0x62696173

M001_INITIAL = (
    "CREATE TABLE responses (key TEXT PRIMARY KEY, body TEXT NOT NULL, created REAL NOT NULL)",
    "CREATE TABLE facts (key TEXT PRIMARY KEY, body TEXT NOT NULL)",
    """CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, fingerprint TEXT NOT NULL, title TEXT NOT NULL, created REAL NOT NULL,
        updated REAL NOT NULL, state TEXT NOT NULL, command TEXT NOT NULL DEFAULT '',
        revision INTEGER NOT NULL DEFAULT 0, settings TEXT NOT NULL, progress TEXT)""",
    "CREATE TABLE successors (run INTEGER PRIMARY KEY, successor INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE)",
    """CREATE TABLE documents (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (run, name))""",
    """CREATE TABLE items (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, number INTEGER NOT NULL, id TEXT NOT NULL,
        arm TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, number))""",
    """CREATE TABLE calls (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, seq INTEGER NOT NULL, audit TEXT NOT NULL,
        model TEXT NOT NULL, scenario TEXT NOT NULL, item INTEGER NOT NULL, rep INTEGER NOT NULL,
        response TEXT NOT NULL, error TEXT NOT NULL, label TEXT NOT NULL, verdict TEXT NOT NULL, rulings TEXT,
        outcome TEXT NOT NULL, fields TEXT, flagged INTEGER NOT NULL, disputed INTEGER NOT NULL,
        PRIMARY KEY (run, seq)) WITHOUT ROWID""",
    "CREATE INDEX calls_by_scenario ON calls (run, scenario)",
    """CREATE TABLE arrays (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, name TEXT NOT NULL, body BLOB NOT NULL,
        PRIMARY KEY (run, name))""",
    """CREATE TABLE labels (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, body TEXT NOT NULL, created REAL NOT NULL)""",
    "CREATE INDEX labels_by_key ON labels (key)",
)

MIGRATIONS = (M001_INITIAL,)
"""A store's `user_version` is the number of these that it has had."""
