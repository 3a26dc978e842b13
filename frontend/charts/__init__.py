"""Plotly figures as plain dictionaries, which the browser draws."""
