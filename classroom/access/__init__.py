"""Who may see or change what, and what they may be told of each person."""
