"""Versioned JSON files, which are replaced whole or not at all."""

import json
import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from scopeline_models.errors import ScopelineError, first_fault


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def changed(self, **fields: object) -> Self:
        return self.model_validate(vars(self) | fields)


class Stored(Record):
    """A format that has changed overrides the default version."""

    format_version: int = Field(default=1, ge=1)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            fields = json.loads(path.read_bytes())
            version = fields.get("format_version") if isinstance(fields, dict) else None
            if isinstance(version, int) and version > cls.model_fields["format_version"].default:
                raise ScopelineError(f"{path} comes from a newer release; upgrade Scopeline.")
            return cls.model_validate(fields)
        except ValueError as error:
            cause = first_fault(error) if isinstance(error, ValidationError) else error
            raise ScopelineError(f"{path} is damaged ({cause}); mend or restore it.") from None

    def write(self, path: Path) -> None:
        partial = path.with_name(f".{path.name}.partial")
        try:
            with partial.open("w", encoding="utf-8", errors="replace") as file:
                file.write(self.model_dump_json(indent=2) + "\n")
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
