from support.landing import program
from twokey.workspace.git import Git


def test_the_users_hooks_get_the_users_locale(shop, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    program(shop / ".git/hooks/pre-push", 'echo "$LC_ALL,$LANGUAGE"')
    assert Git(shop).as_user().attempt("hook", "run", "pre-push").err == "C.UTF-8,"
