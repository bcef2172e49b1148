"""Suspicions that no run can show."""
