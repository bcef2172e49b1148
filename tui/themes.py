"""twokey's own two themes, and remembering which theme the user chose."""

from contextlib import suppress

from textual.theme import Theme

from ..domain.home import Home

DARK = Theme(
    name="twokey-dark",
    primary="#6ea8fe",
    secondary="#8fd3c7",
    accent="#e8b75a",
    success="#63c987",
    warning="#e8a04f",
    error="#f0707a",
    foreground="#dde1ea",
    background="#14171f",
    surface="#1b1f2a",
    panel="#252b3a",
    variables={
        "text-muted": "#8a93a8",
        "text-primary": "#82b4ff",
        "text-accent": "#e8b75a",
        "text-success": "#6fd393",
        "text-warning": "#f0ae62",
        "text-error": "#f5838c",
        "border-blurred": "#3a4256",
        "block-cursor-background": "#2f4670",
        "block-cursor-foreground": "#ffffff",
        "block-cursor-blurred-background": "#262d3e",
    },
)
LIGHT = Theme(
    name="twokey-light",
    dark=False,
    primary="#2462c4",
    secondary="#1d7f70",
    accent="#9a6200",
    success="#1c7d40",
    warning="#b25a00",
    error="#c42b3a",
    foreground="#22262f",
    background="#fbfaf7",
    surface="#f1efe9",
    panel="#e4e1d8",
    variables={
        "text-muted": "#666c7a",
        "text-primary": "#1f58b3",
        "text-accent": "#8a5700",
        "text-success": "#176e37",
        "text-warning": "#a04f00",
        "text-error": "#b52433",
        "border-blurred": "#bdbab0",
        "block-cursor-background": "#cddcf6",
        "block-cursor-foreground": "#11151d",
        "block-cursor-blurred-background": "#e7e6e1",
    },
)


def remembered(home: Home) -> str | None:
    with suppress(OSError, ValueError):
        return (home.data / "theme").read_text().strip()
    return None


def remember(home: Home, theme: str) -> None:
    with suppress(OSError):
        (home.folder() / "theme").write_text(f"{theme}\n")
