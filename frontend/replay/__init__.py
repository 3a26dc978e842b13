"""What the replay page sends to the browser."""
