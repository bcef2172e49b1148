import unittest

from shop.shipping import shipping_fee


class ShippingTest(unittest.TestCase):
    def test_small_order_pays(self):
        self.assertEqual(shipping_fee(49), 5)

    def test_order_of_exactly_fifty_ships_free(self):
        self.assertEqual(shipping_fee(50), 0)

    def test_large_order_ships_free(self):
        self.assertEqual(shipping_fee(80), 0)
