"""The features in a stored student result."""

from collections.abc import Sequence

import numpy as np

from analytics.participation.features import FEATURES, PLATFORM, VIDEO
from classroom.models.consent import with_platform_records, with_posture

UNKNOWN = np.full(len(FEATURES), np.nan)


def pack_features(features: np.ndarray) -> bytes:
    return features.astype("<f4").tobytes()


def features_allowed(students: Sequence[int], packed: Sequence[bytes | memoryview]) -> np.ndarray:
    """A row each. Consent is applied again here, so that its end hides before any job has run."""
    features = np.frombuffer(b"".join(packed), "<f4").reshape(len(students), len(FEATURES)).astype(float)
    for part, agreeing in ((VIDEO, with_posture()), (PLATFORM, with_platform_records())):
        agreed = list(agreeing.filter(pk__in=set(students)).values_list("pk", flat=True))
        features[~np.isin(students, agreed), part] = np.nan
    return features
