"""Keep history in SQLite."""
