"""The Django app: models, access, consent, imports, jobs and the REST API."""
