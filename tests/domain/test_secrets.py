import json

import pytest

from support.delegations import child, configure, delegate, twokey
from support.repos import FIXED, commit, git
from support.shop_plans import PLAN, TOTAL
from twokey.domain.project import Preparation
from twokey.domain.secrets import in_env_file, in_repository, in_variables
from twokey.domain.text import mask

GITHUB = "ghp_" + "a1B2c3D4e5F6" * 3
PRIVATE_KEY = (
    "-----BEGIN " + "PRIVATE KEY-----",
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC",
    "-----END PRIVATE KEY-----",
)


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("GITHUB_TOKEN", "plain-words-token", "plain-words-token"),
        ("PGPASSWORD", "hunter2", "hunter2"),
        ("db_pass", "swordfish", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY", "wJalr/K7MDENG/bPxRfiCY", "wJalr/K7MDENG/bPxRfiCY"),
        ("SECRET_KEY_BASE", "9f8e7d6c5b4a39281706", "9f8e7d6c5b4a39281706"),
        ("DATABASE_URL", "postgres://app:tr0ub4dor@localhost/app", "tr0ub4dor"),
        ("DATABASE_URL", "postgres://postgres:postgres@localhost/app", None),
        ("USE_TOKEN", "true", None),
        ("TOKEN_HOST", "localhost", None),
        ("TOKEN_TYPE", "bearer", None),
        ("PASSWORD_FILE", "/run/secrets/db", None),
        ("SSH_AUTH_SOCK", "/tmp/ssh-4Xk2/agent.1", None),
        ("TOKEN_TTL", "86400000", None),
        ("SORT_KEY", "created_at", None),
        ("GIT_CONFIG_KEY_0", "core.hooksPath", None),
        ("KEYBOARD", "pc105x2y9z", None),
        ("PWD", "somewhere", None),
    ],
)
def test_a_variable_is_secret_by_its_name_and_value(name, value, secret):
    assert list(in_variables({name: value})) == ([secret] if secret else [])


def test_an_env_file_gives_its_secrets_and_leaves_its_settings():
    text = (
        "# local\nexport DB_PASSWORD='correct horse' # ours\nDEBUG=true\nHOST=localhost\n"
        "NODE_ENV=development\n"
        "REGION=eu-central-1\nAPI=https://api.example.com/v2\nLICENCE=k9Xw2Lq7Zt4Rb8\nIMAGE=python:3.12-slim\n"
        "HOOK=https://chat.example.com/hooks/Zr8Kq2Lw9Xt4Mb\nthis line is broken\n"
    )
    assert set(in_env_file(text)) == {"correct horse", "k9Xw2Lq7Zt4Rb8", "Zr8Kq2Lw9Xt4Mb"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_env_files_are_found_through_globs_however_they_were_saved(tmp_path, encoding):
    (tmp_path / "apps/web").mkdir(parents=True)
    (tmp_path / "apps/web/.env").write_bytes("A_TOKEN=first-one\r\nB_TOKEN=in-settings\r\n".encode(encoding))
    (tmp_path / "twokey.toml").write_text('setup = "login in-settings"')
    assert in_repository(tmp_path, Preparation(copies=("apps/*/.env",))) == {"first-one": "A_TOKEN"}


def test_well_known_formats_are_masked_and_lookalikes_are_not():
    assert mask(f"token={GITHUB}.", ()) == "token=[masked]."
    assert GITHUB not in mask(json.dumps(f"\n{GITHUB}"), ())
    assert mask("\n".join(PRIVATE_KEY), ()) == "[masked]"
    plain = "a task-1-with-a-very-long-branch-name, AKIAIOSFODNN7EXAMPLE and ghp_" + "x" * 36
    assert mask(plain, ()) == plain


def test_secrets_reach_no_history_brief_export_or_commit(shop, home, monkeypatch, tmp_path):
    monkeypatch.setenv("DEPLOY_TOKEN", "deploy-me-now")
    commit(shop, {"twokey.toml": 'copy = [".env"]\n', ".gitignore": ".env\n__pycache__\n"})
    (shop / ".env").write_text("DB_PASSWORD=tr0ub4dor\nDB_HOST=localhost\n")
    said = f"Used deploy-me-now, tr0ub4dor and {GITHUB} on localhost"
    key = "".join(f"echo '{line}'; " for line in PRIVATE_KEY)
    leaky = child({TOTAL: FIXED}, {"summary": said}, f"cat .env; {key} cat > {tmp_path / 'user/brief'}")
    configure(home, {"mine": leaky}, sandbox="off")
    d = delegate({**PLAN, "background": said, "checks": ["cat .env; echo $DEPLOY_TOKEN"]})
    assert d.lanes[0].claim.summary == "Used [masked], [masked] and [masked] on localhost"
    assert twokey("accept", d.id, "--yes").code == 0
    stored = [*home.data.glob("history.db*"), *home.data.glob("logs/*"), *home.data.glob("gate/*/*")]
    texts = [path.read_bytes().decode("latin-1") for path in [*stored, tmp_path / "user/brief"]]
    texts += [twokey("export", d.id).out, git(shop, "log", "-1")]
    for secret in ("deploy-me-now", "tr0ub4dor", GITHUB, PRIVATE_KEY[1]):
        assert not any(secret in text for text in texts)
