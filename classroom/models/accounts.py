from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(username=User.normalize_username(username or ""))


class User(AbstractBaseUser):
    """A member of staff. One account may hold any mix of the three roles."""

    username = models.CharField(
        _("user name"), max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    name = models.CharField(_("name"), max_length=200)
    email = models.EmailField(_("email"), blank=True)
    is_admin = models.BooleanField(
        _("admin"), default=False, help_text=_("Manages classes, rooms, accounts and consent.")
    )
    is_teacher = models.BooleanField(
        _("teacher"), default=False, help_text=_("Adds their own lessons and reads their reflections.")
    )
    is_researcher = models.BooleanField(
        _("researcher"), default=False, help_text=_("Adds lessons to the classes of their studies.")
    )
    height_cm = models.PositiveIntegerField(
        _("your height in centimetres"),
        null=True,
        blank=True,
        validators=[MinValueValidator(100), MaxValueValidator(230)],
        help_text=_("Optional. It makes the distances in your videos more exact."),
    )
    is_active = models.BooleanField(_("may sign in"), default=True)
    # Part of every one-time link's signature, so that a new link cancels the one before.
    links_issued = models.PositiveIntegerField(default=0, editable=False)
    oidc_subject = models.CharField(
        max_length=600, blank=True, editable=False, help_text="Issuer and subject."
    )

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"
    REQUIRED_FIELDS = ["name"]

    class Meta:
        ordering = ["name", "pk"]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def normalize_username(cls, username: str) -> str:
        return super().normalize_username(username).strip().lower()


class ApiToken(models.Model):
    """Only the token's hash is stored."""

    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name
