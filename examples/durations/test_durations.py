import unittest

from durations import seconds


class Seconds(unittest.TestCase):
    def test_several_units(self):
        self.assertEqual(seconds("1h30m"), 5400)
