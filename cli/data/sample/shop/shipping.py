def shipping_fee(amount):
    """The fee for an order."""
    if amount > 50:
        return 0
    return 5
