"""What a repository's own files say that it needs and runs."""
