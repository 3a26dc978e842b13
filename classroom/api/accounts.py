from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import authentication, mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.api.base import EditableViewSet, RowSerializer, RowViewSet
from classroom.models.accounts import ApiToken, User
from classroom.school.accounts.links import issue_link, mail_link
from classroom.school.accounts.services import save_user
from classroom.school.accounts.tokens import HashedTokenAuthentication, create_token


class UserSerializer(RowSerializer):
    person = serializers.IntegerField(
        source="person.pk", read_only=True, allow_null=True, help_text="A teacher's id among the people."
    )

    class Meta:
        model = User
        fields = [
            "id",
            "username",
            "name",
            "email",
            "is_admin",
            "is_teacher",
            "is_researcher",
            "is_active",
            "person",
        ]


class UserViewSet(EditableViewSet):
    """Staff accounts, for admins. A new account needs a one-time link before it can sign in."""

    serializer_class = UserSerializer
    only_admins_create = True

    def save(self, row: User, extras: dict[str, Any]) -> None:
        save_user(row)

    @extend_schema(
        request=None,
        responses=inline_serializer(
            "Link", {"link": serializers.URLField(), "mailed": serializers.BooleanField()}
        ),
    )
    @action(detail=True, methods=["post"])
    def link(self, request: Any, pk: str) -> Response:
        """Make a one-time link at which the user sets a password."""
        user = self.get_object()
        link = request.build_absolute_uri(issue_link(user))
        return Response({"link": link, "mailed": mail_link(user, link)})

    @action(detail=False)
    def me(self, request: Any) -> Response:
        """Your own account."""
        return Response(self.get_serializer(request.user).data)


class TokenSerializer(RowSerializer):
    token = serializers.CharField(read_only=True, required=False, help_text="Shown once, when it is made.")

    class Meta:
        model = ApiToken
        fields = ["id", "name", "created_at", "token"]


class TokenViewSet(RowViewSet, mixins.CreateModelMixin, mixins.DestroyModelMixin):
    """Your API tokens. Here alone, your user name and password (HTTP Basic) also sign you in."""

    serializer_class = TokenSerializer
    authentication_classes = [
        HashedTokenAuthentication,
        authentication.SessionAuthentication,
        authentication.BasicAuthentication,
    ]

    def perform_create(self, serializer: Any) -> None:
        token, secret = create_token(user=self.user, name=serializer.validated_data["name"])
        serializer.instance = {
            "id": token.pk,
            "name": token.name,
            "created_at": token.created_at,
            "token": secret,
        }
