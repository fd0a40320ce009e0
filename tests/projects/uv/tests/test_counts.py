from counts import count


def test_many():
    assert count(2, "box") == "2 boxes"
