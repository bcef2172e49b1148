"""Frozen models, settings, events and the fold."""
