"""The review desk: plan, claim and verified diff."""
