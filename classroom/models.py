"""Registers each subject's models, and our lookup, with Django."""

import classroom.accounts.models
import classroom.audit.models
import classroom.consent.models
import classroom.deletion
import classroom.erasure.ledger
import classroom.erasure.models
import classroom.exports.models
import classroom.jobs.models
import classroom.lessons.models
import classroom.lookups
import classroom.participation.models
import classroom.photos.models
import classroom.platform.models
import classroom.postures.models
import classroom.reflecting.models
import classroom.repeats.models
import classroom.research.models
import classroom.results.models
import classroom.rooms.models
import classroom.school.models
import classroom.sources.models
import classroom.tuning.models
import classroom.videos.models  # noqa: F401
