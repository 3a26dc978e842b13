"""Studies, tuning, labels, experiments and models."""

from django.urls import path

from frontend.views.privacy import deleting
from frontend.views.research import embedders, experiments, studies, tuning, video_labels

urlpatterns = [
    path("studies/", studies.studies, name="studies"),
    path("studies/new/", studies.edit_study, name="new-study"),
    path("studies/<int:pk>/", studies.edit_study, name="edit-study"),
    path("studies/<int:pk>/delete/", deleting.delete_study, name="delete-study"),
    path("studies/<int:pk>/export/", studies.export, name="export-study"),
    path("studies/<int:pk>/experiments/", experiments.research_page, name="research"),
    path("studies/<int:pk>/experiments/<slug:kind>/", experiments.new_experiment, name="new-experiment"),
    path("studies/<int:pk>/labels/<int:video>/", video_labels.labels_page, name="video-labels"),
    path("studies/<int:pk>/model/", embedders.use_in_study, name="study-embedder"),
    path("experiments/<int:pk>/", experiments.experiment_page, name="experiment"),
    path("experiments/<int:pk>/files/", experiments.experiment_files, name="experiment-files"),
    path("experiments/<int:pk>/delete/", experiments.delete_experiment, name="delete-experiment"),
    path("models/", embedders.site_embedders, name="embedders"),
    path("models/<int:pk>/delete/", embedders.retire_embedder, name="retire-embedder"),
    path("rooms/<int:pk>/tuning/", tuning.tuning_page, name="tuning"),
    path("rooms/<int:pk>/tuning/apply/", tuning.apply_tuning, name="apply-tuning"),
    path("rooms/<int:pk>/tuning/files/", tuning.tuning_files, name="tuning-files"),
]
