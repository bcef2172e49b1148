"""Running a drafting or a hardening: its steps as read-only lanes, its probes and its bundle."""
