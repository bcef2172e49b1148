"""From what the gate observed to its findings."""
