"""Suspicions that no run can show."""

from .scan import scan

__all__ = ["scan"]
