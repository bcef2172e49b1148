"""The stages of drafting and hardening, as pure definitions that the coordinator runs."""
