import unittest

from durations import seconds


class Hidden(unittest.TestCase):
    def test_three_units(self):
        self.assertEqual(seconds("1h2m5s"), 3725)
