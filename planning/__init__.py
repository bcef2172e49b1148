"""Plan checks, briefs, and the drafting and hardening stages."""
