"""The pages' addresses, by subject."""

from frontend.urls import accounts, lessons, privacy, research, results, school, videos

urlpatterns = [
    *accounts.urlpatterns,
    *school.urlpatterns,
    *privacy.urlpatterns,
    *lessons.urlpatterns,
    *videos.urlpatterns,
    *results.urlpatterns,
    *research.urlpatterns,
]
