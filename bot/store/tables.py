"""The schema. A change here needs a migration, and a test compares the two."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    UniqueConstraint,
    false,
)

metadata = MetaData()
Serial = BigInteger().with_variant(Integer, "sqlite")
Json = JSON(none_as_null=True)

loops = Table(
    "loops",
    metadata,
    Column("id", String, primary_key=True),
    Column("key", String, nullable=False, index=True),
    Column("generation", Integer, nullable=False),
    Column("repo_id", BigInteger, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("live", Boolean, nullable=False, index=True),
    Column("updated_at", Double, nullable=False),
    Column("state", Json, nullable=False),
    Column("installation", BigInteger, nullable=False, server_default="0"),
    Column("cut_off", Boolean, nullable=False, server_default=false()),
    Index("ix_loops_newest", "repo_id", "updated_at"),
)

applied_events = Table(
    "applied_events",
    metadata,
    Column("id", String, primary_key=True),
    Column("at", Double, nullable=False, index=True),
)

cursors = Table(
    "cursors",
    metadata,
    Column("name", String, primary_key=True),
    Column("at", Double, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", Integer, nullable=False),
    Column("at", Double, nullable=False),  # of its first count
)

repository_notes = Table(
    "repository_notes",
    metadata,
    Column("repo_id", BigInteger, primary_key=True),
    Column("name", String, primary_key=True),
    Column("value", Json, nullable=False),
)

orders = Table(
    "orders",
    metadata,
    Column("id", String, primary_key=True),
    Column("loop_id", String, nullable=False, index=True),
    Column("body", Json, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("run_id", BigInteger),
    Column("run_attempt", Integer),
    Column("run_url", String),
    Column("result", Json),
    Column("instruction", Json),
    Column("bundle", LargeBinary),
)

journal = Table(
    "journal",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("loop_id", String, nullable=False, index=True),
    Column("at", Double, nullable=False),
    Column("what", String, nullable=False),
    Column("round", Integer, nullable=False),
    Column("data", Json, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("key", String, nullable=False, index=True),
    Column("loop_id", String),
    Column("mark", String, nullable=False),
    Column("effect", Json, nullable=False),
    Column("attempted", Boolean, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("retry_at", Double, nullable=False),
)

links = Table(
    "links",
    metadata,
    Column("loop_id", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("value", Json),
    Column("digest", String),
)

owners = Table(
    "owners",
    metadata,
    Column("repo_id", BigInteger, primary_key=True),
    Column("name", String, primary_key=True),
    Column("loop_id", String, nullable=False),
)

places = Table(
    "places",
    metadata,
    Column("loop_id", String, primary_key=True),
    Column("repo_id", BigInteger, nullable=False),
    Column("seat", Integer),  # null while the loop waits
    Column("since", Double, nullable=False),
    UniqueConstraint("repo_id", "seat", name="one_loop_to_a_seat"),
)

timers = Table(
    "timers",
    metadata,
    Column("name", String, primary_key=True),
    Column("at", Double, nullable=False, index=True),
    Column("stamp", BigInteger, nullable=False),
    Column("every", Double),
    Column("message", Json, nullable=False),
)

held_events = Table(
    "held_events",
    metadata,
    Column("key", String, primary_key=True),
    Column("place", Integer, primary_key=True),
    Column("envelope", Json, nullable=False),
    Column("tries", Integer, nullable=False),
    Column("retry_at", Double, nullable=False),
)

paces = Table(
    "paces",
    metadata,
    Column("installation", BigInteger, primary_key=True, autoincrement=False),
    Column("write_at", Double, nullable=False),
    Column("create_at", Double, nullable=False),
)

used_tokens = Table(
    "used_tokens",
    metadata,
    Column("id", String, primary_key=True),
    Column("expires_at", Double, nullable=False, index=True),
)
