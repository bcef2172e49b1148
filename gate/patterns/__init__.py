"""Suspicions that no run can show. Each file with a rule is one kind of finding: see `pattern`."""
