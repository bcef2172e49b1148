"""A report as Markdown."""

from ..export import drift_words, markdown

__all__ = ["drift_words", "markdown"]
