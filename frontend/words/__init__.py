"""The sentences that pages open with. They say what was seen, and nothing about how good it was."""
