"""Small things that a state remembers: its name at the broker, its topics, whose each name is."""

import secrets
from collections.abc import Mapping

from motewatch.live.storage.database import Database

_MARK = "."  # before their names in `parts`


def stored_facts(database: Database) -> dict[str, str]:
    query = "SELECT substr(name, 2), body FROM parts WHERE name GLOB ?"
    return dict(database.rows(query, f"{_MARK}*"))


def store_facts(database: Database, facts: Mapping[str, str]) -> None:
    rows = ((_MARK + name, text) for name, text in facts.items())
    database.change_each("INSERT OR REPLACE INTO parts VALUES (?, ?)", rows)


def client_id(database: Database) -> str:
    """The name under which a broker keeps this state's session."""
    query = "SELECT body FROM parts WHERE name = 'client'"
    if not database.rows(query).fetchone():
        name = f"motewatch{secrets.token_hex(6)}"
        database.change("INSERT INTO parts VALUES ('client', ?)", name)
        database.commit()
    return database.rows(query).fetchone()[0]


def earlier_topics(database: Database, topics: list[str]) -> list[str]:
    """Those that this state has ever subscribed to and does not now, which its session may hold."""
    ever = [*filter(None, stored_facts(database).get("topics", "").split("\n"))]
    store_facts(database, {"topics": "\n".join(dict.fromkeys(ever + topics))})
    database.commit()
    return [topic for topic in ever if topic not in topics]
