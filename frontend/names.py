from collections import Counter
from collections.abc import Iterable


def distinct_names(people: Iterable[tuple[int, str, str]]) -> dict[int, str]:
    """From (id, name, seat) to a name for each id. Two who share a name are told apart by their seats."""
    rows = list(people)
    counts = Counter(name for _pk, name, _seat in rows)
    return {pk: f"{name} ({seat or pk})" if counts[name] > 1 else name for pk, name, seat in rows}
