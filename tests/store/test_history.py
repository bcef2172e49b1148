import gzip
import json
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from support.delegations import child, client, configure, delegate, twokey
from support.repos import FIXED
from support.shop_plans import HONEST, PLAN, TOTAL
from twokey.domain.events import LaneDropped, Rested
from twokey.store import output
from twokey.store.database import FORMAT

FORMATS = Path(__file__).with_name("formats")


def contains(whole, part):
    """Later releases may add fields, and nothing else."""
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_history_of_each_released_format_opens_whole(home, number):
    home.history.write_bytes(gzip.decompress((FORMATS / f"{number}.db.gz").read_bytes()))
    then = json.loads(gzip.decompress((FORMATS / f"{number}.json.gz").read_bytes()))
    assert contains(twokey("history", "--json").json, then["reports"])
    for delegation, events in then["events"].items():
        assert contains(twokey("replay", delegation, "--json").json, events)
        assert (
            sum(len(batch.lines) for batch in client().store.output(delegation)) == then["lines"][delegation]
        )
        assert twokey("export", delegation).code == 0
    assert twokey("history", "tax", "--json").json
    assert twokey("router", "stats", "--json").code == 0


def test_history_of_a_newer_release_is_refused_untouched(home):
    with closing(sqlite3.connect(home.history)) as db:
        db.executescript(f"CREATE TABLE future (x); PRAGMA user_version = {FORMAT + 1}")
    before = home.history.read_bytes()
    ran = twokey("history")
    assert ran.code == 2 and "newer twokey" in ran.err
    assert home.history.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"not a database" * 99,
        lambda whole: whole[:4096] + b"\xff" * (len(whole) - 4096),
        lambda whole: whole[:9000],
    ],
)
def test_damaged_history_is_kept_and_work_goes_on(home, damage):
    client().store.close()
    damaged = damage(home.history.read_bytes())
    home.history.write_bytes(damaged)
    ran = twokey("history", "--json")
    (aside,) = home.data.glob("history.damaged-*.db")
    assert ran.json == [] and aside.name in ran.err
    assert aside.read_bytes() == damaged
    assert "damaged" not in twokey("history").err


def test_events_of_one_append_are_stored_together_or_not_at_all(shop, home):
    configure(home, {"mine": HONEST})
    d, store = delegate(PLAN), client().store
    with pytest.raises(AttributeError):
        store.append(d.id, LaneDropped(lane="main"), Rested(), None)
    assert store.load(d.id) == client().store.load(d.id) == d


def test_second_connection_in_a_process_still_sees_what_other_processes_write(shop, home):
    configure(home, {"mine": HONEST})
    first, second = client().store, client().store
    for command in (["history"], ["run", "Round once.", "--no-check"]):
        subprocess.run([sys.executable, "-m", "twokey", *command], capture_output=True, check=False)
    assert first.head() == second.head() > (0, 0)


def test_keys_reach_neither_checks_nor_anything_stored(shop, home, monkeypatch):
    secret = 'sk-"very"-secret-123'
    monkeypatch.setenv("OPENAI_API_KEY", secret)
    leaky = child({TOTAL: FIXED}, {"summary": f"Used {secret}"}, 'echo "key: $OPENAI_API_KEY" >&2')
    configure(home, {"mine": leaky})
    d = delegate({**PLAN, "background": secret, "checks": ['test -z "$OPENAI_API_KEY"']})
    assert (d.verdict, d.lanes[0].claim.summary) == ("verified", "Used [masked]")
    stored = [*home.data.glob("history.db*"), *home.data.glob("logs/*"), *home.data.glob("gate/*/*")]
    assert [path for path in stored if path.is_file() and b"secret-123" in path.read_bytes()] == []
    assert "secret-123" not in twokey("export", d.id).out
    assert {stat.S_IMODE(path.stat().st_mode) for path in home.data.glob("history.db*")} == {0o600}


def test_output_is_capped_keeping_head_and_tail(shop, home, monkeypatch):
    monkeypatch.setattr(output, "HEAD_CHARACTERS", 50_000)
    monkeypatch.setattr(output, "TAIL_CHARACTERS", 150_000)
    configure(home, {"mine": child({TOTAL: FIXED}, script="seq 1 50000")})
    d = delegate(PLAN)
    texts = [line.text for batch in client().store.output(d.id) for line in batch.lines]
    (note,) = (text for text in texts if "lines left out" in text)
    assert (texts[0], texts[-2]) == ("1", "50000") and len(texts) < 20_000
    assert int(note.split()[1].replace(",", "")) + len(texts) - 1 == 50_001
