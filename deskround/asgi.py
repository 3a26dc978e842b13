import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

from deskround.body_limit import limit_body

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "deskround.settings")
pages = get_asgi_application()

from frontend.sockets import sockets  # noqa: E402  (its models need Django to be set up)

application = ProtocolTypeRouter({"http": limit_body(pages), "websocket": sockets})
