"""From a phone video to a reflection, with one next step on each page."""
