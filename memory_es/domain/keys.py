"""API keys: who is calling, which profiles they reach and what they may do there."""

import hashlib
from typing import Literal, get_args

from msgspec import Struct

from memory_es.domain.errors import Forbidden
from memory_es.domain.profile import Profile

Permission = Literal["read", "write", "audit", "admin"]
PERMISSIONS: tuple[Permission, ...] = get_args(Permission)


class Key(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    allow: tuple[Permission, ...]
    instance: str | None = None
    team: str | None = None
    agent: str | None = None
    user: str | None = None

    @property
    def actor(self) -> str:
        return f"key:{self.name}"

    def allows(self, permission: Permission) -> bool:
        return permission in self.allow or "admin" in self.allow

    def require(self, permission: Permission) -> None:
        if not self.allows(permission):
            raise Forbidden(f"this key lacks the {permission} permission")

    def covers(self, profile: Profile) -> bool:
        if profile.personal:
            owner_fits = self.team is None and self.user in (None, profile.team)
        else:
            owner_fits = self.team in (None, profile.team)
        return (
            owner_fits
            and self.instance in (None, profile.instance)
            and self.agent in (None, profile.agent)
        )

    def sees(self, user: str) -> bool:
        """Whether this key may be shown that user's messages and atoms."""
        return self.user in (None, user)


ADMIN = Key("admin", "admin", PERMISSIONS)


def digest(secret: str) -> str:
    """Secrets are long and random, so a plain hash protects them."""
    return hashlib.sha256(secret.encode()).hexdigest()
