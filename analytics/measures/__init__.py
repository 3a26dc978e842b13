"""Figures for one span of a lesson. docs/measures.md defines them."""
