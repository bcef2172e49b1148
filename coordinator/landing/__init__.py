"""From the user's consent to a commit, a branch or a pull request."""
