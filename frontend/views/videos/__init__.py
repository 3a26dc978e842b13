"""A video's name review, its camera and its playback."""
