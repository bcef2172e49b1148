import pytest

from twokey.coordinator.routing.pins import remove_pin, save_pin
from twokey.domain.errors import UserError
from twokey.domain.settings import Pin, load_config

PROVIDERS = """\
# Mine.
[providers.a]  # the usual one
kind = "command"
command = ["sh"]
models = ["x", "y"]
"""


def pins(home):
    return [(pin.tags, pin.model) for pin in load_config(home.config_file).pins]


def test_saving_and_removing_a_pin_keeps_the_comments(home):
    home.config_file.write_text(PROVIDERS)
    save_pin(home, Pin(tags=("fe", "css"), model="x"))
    save_pin(home, Pin(model="x"))
    save_pin(home, Pin(tags=("css", "frontend"), model="y"))
    assert pins(home) == [((), "x"), (("css", "frontend"), "y")]
    assert [remove_pin(home, tags) for tags in (["css"], ["FE", "css"], [])] == [False, True, True]
    assert home.config_file.read_text().strip() == PROVIDERS.strip()


@pytest.mark.parametrize(
    "text",
    [
        'pins = [{tags = "doc", model = "x"}]\n' + PROVIDERS,
        'Pins = {Tags = "doc", model = "x"}\n' + PROVIDERS,
        PROVIDERS + '[pins]\ntags = "doc"\nmodel = "x"\n',
        '[[pins]]\ntags = "doc"\nmodel = "x"\n' + PROVIDERS,
    ],
)
def test_pins_can_be_edited_however_they_were_written(home, text):
    home.config_file.write_text(text)
    save_pin(home, Pin(tags=("go",), model="y"))
    assert pins(home) == [(("docs",), "x"), (("go",), "y")]
    assert remove_pin(home, ["docs"])
    assert pins(home) == [(("go",), "y")]


@pytest.mark.parametrize("pin", [{}, {"provider": "b"}, {"model": "z"}])
def test_a_pin_that_names_no_route_changes_nothing(home, pin):
    home.config_file.write_text(PROVIDERS)
    with pytest.raises(UserError):
        save_pin(home, Pin(**pin))
    assert home.config_file.read_text() == PROVIDERS


def test_a_pin_whose_provider_is_gone_can_be_removed(home):
    home.config_file.write_text(PROVIDERS + '[[pins]]\nprovider = "gone"\n')
    assert remove_pin(home, [])
    assert pins(home) == []
