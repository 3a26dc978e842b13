"""Numbers on arrays: readers, stops, visits and tuning. Works without Django."""
