"""The router, fed with the user's config and history."""
