"""Adapters for agent programs that the user has installed."""
