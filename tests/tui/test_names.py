"""Textual finds widgets by name, so a renamed class loses its styles and handlers without any error."""

import importlib
import pkgutil
import re
from pathlib import Path

import textual.widgets
from textual.dom import DOMNode
from textual.message import Message

from twokey import tui


def descendants(parent):
    for child in parent.__subclasses__():
        yield child
        yield from descendants(child)


def own_nodes():
    for module in pkgutil.walk_packages(tui.__path__, "twokey.tui."):
        importlib.import_module(module.name)
    return {each for each in descendants(DOMNode) if each.__module__.startswith("twokey.")}


def test_every_selector_names_a_widget():
    sheets = [vars(each).get("DEFAULT_CSS", "") for each in own_nodes()]
    sheets += [path.read_text() for path in Path(tui.__file__).parent.rglob("*.tcss")]
    named = set(re.findall(r"\b_?[A-Z]\w+", re.sub(r"/\*.*?\*/", "", "\n".join(sheets))))
    assert named - {each.__name__ for each in descendants(DOMNode)} - set(textual.widgets.__all__) == set()


def test_every_handler_names_a_message():
    handlers = {name for each in own_nodes() for name in vars(each) if name.startswith("on_")}
    assert handlers - {each.handler_name for each in descendants(Message)} == set()
