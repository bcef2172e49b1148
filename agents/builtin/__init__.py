"""twokey's own coding agent, for any model that litellm reaches."""
