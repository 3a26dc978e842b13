"""A short digest of what a user was shown, by which a write says what it builds on."""

import hashlib
import json


def version_of(shown: object) -> str:
    return hashlib.sha256(json.dumps(shown, sort_keys=True, default=str).encode()).hexdigest()[:10]
