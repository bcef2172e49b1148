"""The two base classes of every model: one for our own data, one for files that users write."""

from difflib import get_close_matches
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

T = TypeVar("T")


class Model(BaseModel):
    # Building validators on first use keeps short commands quick.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, validate_by_name=True, serialize_by_alias=True
    )

    def but(self, **changes: object) -> Self:
        """A copy with some fields replaced. The new values are not validated."""
        return self.model_copy(update=changes)


def fold_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_").replace(" ", "_")


def nearest(word: str, choices: list[str]) -> str:
    """A sentence that offers the closest valid name, or all of them."""
    close = get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(choices)}."


def fold_keys(data: dict[Any, Any], valid: list[str]) -> dict[str, Any]:
    """Spell each key as in `valid`, refusing unknown and repeated ones."""
    spelling = {name.replace("_", ""): name for name in valid}
    folded: dict[str, Any] = {}
    for key, value in data.items():
        name = spelling.get(fold_key(key).replace("_", ""))
        if name is None:
            raise ValueError(f"unknown key {key!r}. {nearest(fold_key(key), valid)}")
        if name in folded:
            raise ValueError(f"the key {name!r} is given twice. Keep one.")
        folded[name] = value
    return folded


class UserModel(Model):
    """Forgives key case, dashes and empty values; refuses a misspelt key."""

    model_config = ConfigDict(allow_inf_nan=False)

    @classmethod
    def keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def reshape(cls, data: object) -> object:
        """Expand this model's shorthand forms."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, data: object) -> object:
        data = cls.reshape(data)
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in fold_keys(data, cls.keys()).items() if value is not None}


def listify(value: object) -> object:
    return [value] if isinstance(value, str | dict) else value


def _lower(value: object) -> object:
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


Many = Annotated[tuple[T, ...], BeforeValidator(listify)]
"""A list that may be written as its only item."""

Word = Annotated[T, BeforeValidator(_lower)]
"""One of a fixed set of words, in any case."""
