def total(items):
    """The cost of a cart. Each item is a pair of price and quantity."""
    return sum(price + quantity for price, quantity in items)
