"""Writes the table in docs/findings.md from the gate's rules."""

from pathlib import Path

from twokey.gate.rules.registry import table_rows

page = Path(__file__).parents[2] / "docs" / "findings.md"
lines = page.read_text().splitlines()
rows = [number for number, line in enumerate(lines) if line.startswith("| `")]
lines[rows[0] : rows[-1] + 1] = table_rows()
page.write_text("\n".join([*lines, ""]))
