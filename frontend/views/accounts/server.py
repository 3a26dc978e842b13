"""An admin's page for workers, queues and failed jobs. It shows nothing of a lesson but its class and day."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from classroom.jobs import queue
from classroom.jobs.overview import queue_states
from classroom.models.jobs import SCHEDULER, Job, State, Worker
from frontend.forms.pages import act, page_of, require_admin


def server(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    running = {job.worker: job for job in Job.objects.filter(state=State.RUNNING).order_by("changed_at")}
    alive = set(Worker.objects.alive())
    failed = Job.objects.filter(state=State.FAILED).order_by("-changed_at", "-pk")
    context = {
        "queues": queue_states(),
        "workers": [(each, each in alive, running.get(each.name)) for each in Worker.objects.all()],
        "has_scheduler": any(each.queue == SCHEDULER for each in alive),
        "page": page_of(request, failed.select_related("lesson__school_class", "source__uploaded_by")),
    }
    return render(request, "server/page.html", context)


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    require_admin(request)
    job = get_object_or_404(Job.objects.exclude(state=State.CANCELLED), pk=pk)
    return act(request, lambda: queue.retry(job), back=reverse("server"))
