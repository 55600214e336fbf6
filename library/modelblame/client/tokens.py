"""Calls on tokens."""

from modelblame.client.transport import Transport, path_of
from modelblame.contract.resources import Role, Token


class TokenCalls:
    _transport: Transport

    def create_token(self, name: str, role: Role) -> Token:
        """Only this answer holds the secret, as `token`."""
        body = {"name": name, "role": role}
        return self._transport.resource(Token, "POST", path_of("tokens"), json=body)

    def tokens(self) -> list[Token]:
        """With those that were revoked, and without their secrets."""
        return list(self._transport.items(Token, path_of("tokens")))

    def revoke_token(self, name: str) -> None:
        """End a token, and the sign-ins that were made with it."""
        self._transport.send("DELETE", path_of("tokens", name))
