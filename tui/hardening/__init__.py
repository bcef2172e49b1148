"""The screens of drafting and hardening."""
