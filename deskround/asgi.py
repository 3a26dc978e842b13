import os

from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

from deskround.body_limit import limit_body

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "deskround.settings")
pages = get_asgi_application()

# These import models, which need Django to be set up.
from deskround.send_files import sending_files  # noqa: E402
from frontend.sockets import sockets  # noqa: E402

application = ProtocolTypeRouter({"http": limit_body(sending_files(pages)), "websocket": sockets})
