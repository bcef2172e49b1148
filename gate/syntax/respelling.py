"""Languages that have no grammar here, respelt line for line so that TypeScript's can follow them.

That is enough to find functions, branches, literals and comments. The parser skips what remains foreign.
"""

import posixpath
import re
from functools import partial

_LINE = r"(?m)^[ \t]*+"
_CONTROL = r"(?:if|for|foreach|while|switch|catch|when|synchronized|using|try|return|else|new)\b"
_C_LIKE = (
    (rf"{_LINE}(?:#|@(?=\w)|<\?php|(?:import|package|using|use) )", r"//\g<0>"),
    (rf"{_LINE}[\w ]{{0,80}}?\b(?:class|struct|interface|object|enum) (\w++)[^{{;\n]*+", r"namespace \1"),
    (
        rf"{_LINE}(?!{_CONTROL})[\w<>\[\],.*&:? ]{{0,120}}?\b(?!{_CONTROL})(\w++) ?\("
        r"(?:\s*+(\w|\$)[^(){};]{0,400}+)?\)[^(){};=\n]{0,80}+\s{0,80}+\{",
        r"function \1(\2) {",
    ),
    (rf"{_LINE}(?!{_CONTROL})(?:[\w<>\[\],.*&]++ ){{1,5}}\**(\w++) ?=(?!=)", r"\1 ="),
    (r"\bcatch ?\((?:(?:Exception|Throwable) \$?\w+|\.\.\.)\)", "catch (error)"),
    (r"\bcatch ?\((?!\w*\))[^()\n]{1,200}+\)", "catch ({})"),
)
_RUBY = (
    (r"(?<!\S)#", "//#"),
    (r" => ", ": "),
    (rf"{_LINE}(?:class|module) (\w+).*", r"namespace \1 {"),
    (rf"{_LINE}def (?:self\.)?(\w+)[?!=]?[( ]?(\w)?.*", r"function \1(\2) {"),
    (rf"{_LINE}(\w[^\n/]{{0,200}}?) if ([^\n/]+)$", r"if \2 then \1 }"),
    (rf"{_LINE}if ([^\n/]{{1,200}}?)(?: then\b| *$| (?=//))", r"if (\1) {"),
    (rf"{_LINE}elsif ([^\n/]+)", r"} else if (\1) {"),
    (rf"{_LINE}when ([^\n/]{{1,200}}?)(?: then\b|$)", r"} if (_ == \1) {"),
    (rf"{_LINE}else\b", "} else {"),
    (rf"{_LINE}(?:case|begin|while|unless|until)\b.*", "{"),
    (r"(?m) do(?: \|[^|\n]*+\|)?$", "; {"),
    (rf"{_LINE}end\b", "}"),
)
_COMPONENT = ((r"(?s)(?:\A|</script>).*?(?:<script[^<>]*+>|\Z)", ""),)
_FAMILIES = {
    "c h cc cpp hpp java kt scala cs swift php dart": _C_LIKE,
    "rb": _RUBY,
    "vue svelte": _COMPONENT,
}
_EDITS = {f".{suffix}": edits for suffixes, edits in _FAMILIES.items() for suffix in suffixes.split()}


def can_be_respelt(path: str) -> bool:
    return posixpath.splitext(path)[1].lower() in _EDITS


def respelt(path: str, text: str) -> str:
    for pattern, template in _EDITS[posixpath.splitext(path)[1].lower()]:
        text = re.sub(pattern, partial(_on_the_same_lines, template), text)
    return text


def _on_the_same_lines(template: str, match: re.Match[str]) -> str:
    return match.expand(template) + "\n" * match[0].count("\n")
