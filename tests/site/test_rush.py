"""What the pages do to stay quick under load."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.template import Context, Template

from frontend.middleware import MOST_AT_ONCE, take_turns


def test_a_rush_of_requests_all_get_their_turn_but_not_at_once():
    inside, most, together = set(), [], threading.Barrier(MOST_AT_ONCE, timeout=60)

    def view(request):
        inside.add(request)
        together.wait()
        most.append(len(inside))
        inside.remove(request)
        return request

    requests = range(4 * MOST_AT_ONCE)
    with ThreadPoolExecutor(len(requests)) as pool:
        assert list(pool.map(take_turns(view), requests)) == list(requests)
    assert max(most) == MOST_AT_ONCE


def test_text_in_a_pages_data_cannot_end_its_script():
    page = Template('{{ data|json_script:"data" }}').render(Context({"data": ["</script><!--&", 1]}))
    inside = r'["\u003c/script\u003e\u003c!--\u0026",1]'
    assert page == f'<script id="data" type="application/json">{inside}</script>'
