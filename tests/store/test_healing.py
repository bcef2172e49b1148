import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.delegations import client, configure, delegate, twokey
from support.shop_plans import HONEST, PLAN

FORMATS = Path(__file__).with_name("formats")
PAGE = 4096


def pages_of(path, name):
    """The root page of a table or an index, then its leaves if it has several."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (root,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (name,)).fetchone()
    page = path.read_bytes()[(root - 1) * PAGE : root * PAGE]
    if page[0] != 5:
        return [root]
    cells = [int.from_bytes(page[12 + 2 * n : 14 + 2 * n]) for n in range(int.from_bytes(page[3:5]))]
    return [root, *(int.from_bytes(page[at : at + 4]) for at in (*cells, 8))]


def spoil(path, page):
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xa5" * PAGE)


@pytest.fixture
def events(home):
    home.history.write_bytes(gzip.decompress((FORMATS / "1.db.gz").read_bytes()))
    client().store.close()
    return json.loads(gzip.decompress((FORMATS / "1.json.gz").read_bytes()))["events"]


def lengths():
    store = client().store
    return {each["id"]: len(store.entries(each["id"])) for each in twokey("history", "--json").json}


@pytest.mark.parametrize("part", ["words_data", "delegations", "events_by_delegation", "events", None])
def test_nothing_is_lost_with_a_derived_page_the_root_of_the_log_or_the_header(home, events, part):
    spoil(home.history, pages_of(home.history, part)[0] if part else 1)
    ran = twokey("history", "tax", "--json")
    assert ran.json and "Nothing was lost" in ran.err
    assert lengths() == {name: len(each) for name, each in events.items()}
    assert any(client().store.output(name) for name in events)
    assert twokey("router", "stats", "--json").json["routes"]


def test_a_damaged_page_of_the_log_costs_only_its_own_delegations_and_names_them(home, events):
    leaves = pages_of(home.history, "events")[1:]
    spoil(home.history, leaves[len(leaves) // 2])
    told = twokey("history", "--json").err
    left = lengths()
    harmed = [name for name, each in events.items() if left.get(name) != len(each)]
    assert 1 <= len(harmed) <= 2 and all(name in told for name in harmed)
    assert len(list(home.data.glob("history.damaged-*.db"))) == 1


def test_verified_work_is_accepted_after_damage_to_the_search_index(shop, home):
    configure(home, {"mine": HONEST})
    asker = client()
    d = delegate(PLAN)
    assert asker.get(d.id).verdict == "verified"
    for name in ("words_data", "words_content"):
        spoil(home.history, pages_of(home.history, name)[0])
    assert twokey("accept", d.id, "--yes").code == 0
    assert asker.get(d.id).ending == "committed"
