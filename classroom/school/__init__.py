"""People, classes, rooms, lessons, accounts and consent: all that is known before any file arrives."""
