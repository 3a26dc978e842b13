"""What the reports that work offline share."""

from importlib import resources
from typing import Any

import jinja2

# Paul Tol's muted and Okabe and Ito's colours. Nothing is told by colour alone.
COLOURS = ["#0072B2", "#D55E00", "#117733", "#AA4499", "#B07A00", "#332288", "#CC6677", "#2A8C7E", "#882255"]


def render(package: str, name: str, **context: Any) -> str:
    template = resources.files(package).joinpath(name).read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(context)


def plot_html(figure: Any, div_id: str) -> str:
    """With Plotly itself inside."""
    import plotly.io

    config = {"showSendToCloud": False, "displayModeBar": False, "responsive": True}
    return plotly.io.to_html(figure, config=config, full_html=False, validate=False, div_id=div_id)
