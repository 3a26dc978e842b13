"""Self-calibration: the camera, the seats and the room, from the people in the picture."""
