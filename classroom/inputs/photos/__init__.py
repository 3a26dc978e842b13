"""Photos and clips of a person, from which names are suggested."""
