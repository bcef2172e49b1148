"""GitHub and GitLab, through `gh` and `glab`, which hold the user's sign-in."""
