import threading
from collections.abc import Callable

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers

View = Callable[[HttpRequest], HttpResponse]

MOST_AT_ONCE = 16


def take_turns(get_response: View) -> View:
    """Each request holds a connection, and in a rush PostgreSQL would run out of them."""
    turns = threading.Semaphore(MOST_AT_ONCE)

    def middleware(request: HttpRequest) -> HttpResponse:
        with turns:
            response = get_response(request)
            # Or a slow reader would hold it until the whole answer is sent.
            if not connection.in_atomic_block:
                connection.close()
            return response

    return middleware


def never_cache(get_response: View) -> View:
    """School computers are shared, so no page or picture may stay in the browser's cache."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return middleware
