"""What users type into a lesson: its title, phases' names, notes and intention. It is stored as typed."""
