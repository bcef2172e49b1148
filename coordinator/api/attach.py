"""Stepping into a lane's conversation."""

from ..attach import attach_to, lane_to_attach, why_not_attachable

__all__ = ["attach_to", "lane_to_attach", "why_not_attachable"]
