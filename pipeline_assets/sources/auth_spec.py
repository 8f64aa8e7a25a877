"""The `auth` key: how requests prove who sends them."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from pipeline_assets.sources.base_model import Model, SpecError, Texts
from pipeline_assets.sources.request_spec import Headers, is_header
from pipeline_assets.sources.start_spec import WebUrl


class Basic(Model):
    username: str = Field(description="The user's name, or an API key that stands for it.")
    password: str = Field("", description="The password, as ${NAME}.")


def _expand_basic(written: Any) -> Any:
    if isinstance(written, str):
        return dict(zip(("username", "password"), written.split(":", 1), strict=False))
    return written


class ApiKey(Model):
    value: str = Field(min_length=1, description="The key, as ${NAME}.")
    header: str | None = Field(None, description="The header that carries it.")
    query: str | None = Field(None, description="The URL parameter that carries it.")
    cookie: str | None = Field(None, description="The cookie that carries it.")

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.header, self.query, self.cookie))) != 1:
            raise SpecError("needs exactly one of `header`, `query` and `cookie`, with its name.")
        if not is_header(self.header or self.cookie or "query", ""):
            raise SpecError("is not a valid name.", "header" if self.header else "cookie")
        return self


class OAuth2(Model):
    token_url: WebUrl = Field(description="Where a token is asked for.")
    client_id: str = Field(description="The client's id.")
    client_secret: str | None = Field(None, description="The client's secret, as ${NAME}.")
    scope: Texts = Field((), description="The scopes to ask for.")
    refresh_token: str | None = Field(None, description="Exchanged for each token.")
    private_key: str | None = Field(None, description="An RSA key in PEM that signs a JWT grant.")
    passphrase: str | None = Field(None, description="Unlocks `private_key`.")
    form: dict[str, str] = Field({}, description="More fields for the token request.")
    headers: Headers = Field({}, description="More headers for the token request.")

    @model_validator(mode="after")
    def _has_a_grant(self) -> Self:
        if not (self.client_secret or self.refresh_token or self.private_key or self.form):
            raise SpecError("needs a `client_secret`, a `refresh_token` or a `private_key`.")
        if self.refresh_token and self.private_key:
            raise SpecError("takes either `refresh_token` or `private_key`. Keep one.")
        if self.passphrase and not self.private_key:
            raise SpecError("needs a `private_key` beside it.", "passphrase")
        return self


class Auth(Model):
    basic: (
        Annotated[Basic, BeforeValidator(_expand_basic, json_schema_input_type=Basic | str)] | None
    ) = Field(None, description="HTTP Basic authentication.")
    bearer: str | None = Field(None, min_length=1, description="A fixed token, as ${NAME}.")
    api_key: ApiKey | None = Field(None, description="A key in a header, parameter or cookie.")
    oauth2: OAuth2 | None = Field(None, description="A token that is fetched, and renewed.")

    @property
    def secret_values(self) -> dict[str, str]:
        """The values that no stored page may show, as written, by a name for each."""
        oauth2 = self.oauth2
        values = {
            "PASSWORD": self.basic and (self.basic.password or self.basic.username),
            "BEARER_TOKEN": self.bearer,
            "API_KEY": self.api_key and self.api_key.value,
            "CLIENT_SECRET": oauth2 and oauth2.client_secret,
            "REFRESH_TOKEN": oauth2 and oauth2.refresh_token,
        }
        return {f"AUTH_{name}": value for name, value in values.items() if value}

    @model_validator(mode="after")
    def _one_authorization(self) -> Self:
        given = [name for name in ("basic", "bearer", "oauth2") if getattr(self, name)]
        if len(given) > 1:
            raise SpecError(f"has both `{given[0]}` and `{given[1]}`. Keep one.", given[1])
        if not (given or self.api_key):
            raise SpecError("needs one of `basic`, `bearer`, `api_key` and `oauth2`.")
        return self
