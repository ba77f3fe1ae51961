from operator import length_hint

import pytest

from unmingle.threads import ordered_map


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_items_are_taken_only_as_fast_as_they_are_used(threads):
    items, results = iter(range(50)), []
    for result in ordered_map(str, items, threads):
        results.append(result)
        assert 50 - length_hint(items) <= len(results) + threads
    assert results == [str(number) for number in range(50)]
