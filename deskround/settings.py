"""Django's settings. Whatever differs between sites comes from the variables in docs/running.md."""

from importlib.resources import files
from pathlib import Path

import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE
from tzlocal import get_localzone_name

from deskround import data_folder, services

env = environ.Env()

DATA_FOLDER = data_folder.prepare(Path(env.str("DESKROUND_DATA", str(data_folder.SITE_FOLDER))))
SECRET_KEY = env.str("DESKROUND_SECRET_KEY", "") or data_folder.secret_key(DATA_FOLDER)
DEBUG = False

LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = [*LOOPBACK_HOSTS, *env.list("DESKROUND_ALLOWED_HOSTS", default=[])]
IS_LOOPBACK_ONLY = set(ALLOWED_HOSTS) == set(LOOPBACK_HOSTS)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = env.bool("DESKROUND_HTTPS", False)
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 30 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Putting a domain on the browsers' own HTTPS list is for its owner to decide, and is hard to undo.
SILENCED_SYSTEM_CHECKS = ["security.W021"]

INSTALLED_APPS = [
    "deskround.apps.DeskroundConfig",
    "frontend",
    "classroom",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "frontend.middleware.take_turns",
    "django.middleware.gzip.GZipMiddleware",
    "csp.middleware.CSPMiddleware",
    "frontend.middleware.never_cache",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "classroom.api.once.write_once",
    "classroom.access.audit.record_requests",
    "frontend.forms.stale.read_and_save_together",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "deskround.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "frontend.context.school",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "frontend.filters"],
        },
    }
]
FORM_RENDERER = "frontend.forms.pages.BootstrapRenderer"
# Messages can hold a name, so they stay on the server and out of cookies.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
# A class's consent grid posts ten fields a person.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

DATABASES = {"default": services.database(DATA_FOLDER)}
STORAGES = services.storages(DATA_FOLDER)
PARTIAL_UPLOADS = DATA_FOLDER / "partial-uploads"
DRAFTS = DATA_FOLDER / "drafts"
MODELS = DATA_FOLDER / "models"
MODEL_COPIES = DATA_FOLDER / "model-copies"
READS_POSTURE = env.bool("DESKROUND_POSTURE", True)
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

STATIC_URL = "/static/"
STATICFILES_DIRS = [("plotly", str(files("plotly") / "package_data"))]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_USE_MANIFEST = False
SERVESTATIC_ALLOW_ALL_ORIGINS = False

AUTH_USER_MODEL = "classroom.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 12 * 3600
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25
AXES_RESET_ON_SUCCESS = True
# A whole school may share one address, so an address alone is never locked out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "classroom.school.accounts.services.attempted_username"
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True

MAIL_IS_SET_UP = bool(env.str("DESKROUND_EMAIL_URL", ""))
if MAIL_IS_SET_UP:
    vars().update(env.email_url("DESKROUND_EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("DESKROUND_EMAIL_FROM", "deskround@localhost")
EMAIL_TIMEOUT = 10

OIDC_ISSUER = env.str("DESKROUND_OIDC_ISSUER", "")
OIDC_CLIENT_ID = env.str("DESKROUND_OIDC_CLIENT_ID") if OIDC_ISSUER else ""
OIDC_CLIENT_SECRET = env.str("DESKROUND_OIDC_CLIENT_SECRET", "")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # Plotly styles its charts inline, and Bootstrap's icons are data URLs.
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "data:", "blob:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

LANGUAGE_CODE = "en-gb"
TIME_ZONE = env.str("DESKROUND_TIME_ZONE", "") or get_localzone_name() or "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "classroom.school.accounts.tokens.HashedTokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "classroom.api.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_PAGINATION_CLASS": "classroom.api.paging.Pagination",
    "PAGE_SIZE": 200,
    "DEFAULT_SCHEMA_CLASS": "classroom.api.conventions.FilterSchema",
    "EXCEPTION_HANDLER": "classroom.api.conventions.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Deskround",
    "DESCRIPTION": "Send `Authorization: Bearer TOKEN`. Tokens are made on your account page.",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "Scope": "classroom.models.consent.Scope",
        "AuditAction": "classroom.models.audit.AuditEntry.Action",
        "CorrectionAction": "classroom.api.corrections.ACTIONS",
        "SourceKind": "classroom.pipeline.Kind",
        "Activity": "classroom.models.platform.ActivityKind",
        "ExperimentKind": "classroom.models.research.Experiment.Kind",
        "PhaseKind": "classroom.models.lessons.Phase.Kind",
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

LEASE_SECONDS = env.float("DESKROUND_LEASE_SECONDS", 90)
BROKER_FILE = DATA_FOLDER / "broker.sqlite3"
CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT_OPTIONS = services.broker(BROKER_FILE)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_REDIRECT_STDOUTS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "deskround.logs.NamelessFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    # Refused requests are routine, and their paths can hold a one-time link.
    "loggers": {"django.request": {"level": "ERROR"}},
}
