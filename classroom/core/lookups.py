from typing import Any

from django.db import models


@models.ForeignKey.register_lookup
@models.BigAutoField.register_lookup
class Among(models.Lookup):
    """`in`, for a subquery that spans the site, such as everyone who consents.

    With `in`, the database lists all of them for every query. With this, it asks about each row at hand.
    """

    lookup_name = "among"

    def get_prep_lookup(self) -> Any:
        self.rhs.clear_ordering(clear_default=True)
        if not self.rhs.has_select_fields:
            self.rhs.set_values(["pk"])
        return self.rhs

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        row, row_params = self.process_lhs(compiler, connection)
        rows, rows_params = self.process_rhs(compiler, connection)
        column = connection.ops.quote_name(*self.rhs.selected)
        return f"EXISTS(SELECT 1 FROM {rows} among WHERE among.{column} = {row})", (*rows_params, *row_params)
