"""Classes, their people and their rooms."""
