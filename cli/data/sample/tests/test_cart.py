import unittest

from shop.cart import total


class CartTest(unittest.TestCase):
    def test_empty_cart_costs_nothing(self):
        self.assertEqual(total([]), 0)

    def test_price_is_multiplied_by_quantity(self):
        self.assertEqual(total([(3, 4), (10, 1)]), 22)
