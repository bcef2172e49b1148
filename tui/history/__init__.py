"""Past delegations and their replay."""
