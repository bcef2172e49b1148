"""The review session: plan, claim and verified diff, and the decisions made on them."""
