"""Evidence records, their signatures, and the gate as a command."""
