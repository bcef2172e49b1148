"""What a person needs to read and patch a result."""
