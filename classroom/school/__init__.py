"""People, classes, dated enrolment and studies."""
