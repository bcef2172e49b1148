"""The review desk: plan, claim and verified diff, and the decisions made on them."""
