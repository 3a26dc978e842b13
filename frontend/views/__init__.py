"""One module of pages for each subject."""
