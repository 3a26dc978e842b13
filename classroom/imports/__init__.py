"""Files about a whole school or class: rosters, consent and a learning platform's records."""
