"""How the API cuts a list into pages."""

from typing import Any

from django.core.paginator import Page, Paginator
from rest_framework.pagination import PageNumberPagination


class WholePages(Paginator):
    def page(self, number: int | str) -> "Page[Any]":
        """Django ends the last page at the count, which drops a row that was added since it counted."""
        number = self.validate_number(number)
        return Page(self.object_list[(number - 1) * self.per_page : number * self.per_page], number, self)


class Pagination(PageNumberPagination):
    django_paginator_class = WholePages
