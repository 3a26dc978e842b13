"""The tables, by subject. Importing them here registers them, and our lookup, with Django."""

import classroom.core.lookups
import classroom.models.accounts
import classroom.models.audit
import classroom.models.consent
import classroom.models.doomed_files
import classroom.models.erasure
import classroom.models.exports
import classroom.models.jobs
import classroom.models.ledger
import classroom.models.lessons
import classroom.models.participation
import classroom.models.photos
import classroom.models.platform
import classroom.models.postures
import classroom.models.reflecting
import classroom.models.repeats
import classroom.models.research
import classroom.models.results
import classroom.models.rooms
import classroom.models.school
import classroom.models.sources
import classroom.models.surveys
import classroom.models.tuning
import classroom.models.videos  # noqa: F401
