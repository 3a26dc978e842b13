"""From an upload or a tap to stored tracks, observations and postures."""
