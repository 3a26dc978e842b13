"""A video's way from upload to people on the floor plan."""
