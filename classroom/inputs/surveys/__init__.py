"""From a video with no floor points to a room with named seats."""
