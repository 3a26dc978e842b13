"""The pages' addresses, by subject."""

from frontend.urls import accounts, lessons, privacy, research, results, school, start, videos

urlpatterns = [
    *accounts.urlpatterns,
    *school.urlpatterns,
    *privacy.urlpatterns,
    *lessons.urlpatterns,
    *start.urlpatterns,
    *videos.urlpatterns,
    *results.urlpatterns,
    *research.urlpatterns,
]
