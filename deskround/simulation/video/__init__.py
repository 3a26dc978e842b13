"""Films a simulated lesson. World points are (x, y, height) in metres."""
