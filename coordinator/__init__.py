"""The life of a delegation: dispatch, re-queue, combine, consent, recovery."""
