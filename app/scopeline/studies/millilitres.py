"""A column of volumes, as people type them and spreadsheets save them."""

import re
from collections.abc import Iterable

from scopeline_models.errors import ScopelineError

ML_IN = {"ml": 1, "cc": 1, "cm3": 1, "cm³": 1, "cl": 10, "dl": 100, "l": 1000}
_MOST_ML = 10_000
_VOLUME = re.compile(r"(\d{0,7}[.,]?\d{1,20}(?:e[+-]\d\d)?)\s*(\S*)")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]([.,])\d{3}")


class VolumeColumn:
    """Whether 4.125 has decimals or thousands is settled by the column's other `cells`."""

    def __init__(self, cells: Iterable[str], unit: str) -> None:
        self._unit = unit
        numbers = [parts[1] for cell in cells if (parts := _VOLUME.fullmatch(cell.casefold()))]
        plain = "".join(n for n in numbers if not _THOUSANDS_OR_DECIMALS.fullmatch(n))
        self._decimal_marks = {*plain} & {*".,"}

    def millilitres(self, text: str) -> float:
        parts = _VOLUME.fullmatch(text.casefold())
        if parts is None or (factor := ML_IN.get(parts[2] or self._unit)) is None:
            raise ScopelineError(f"'{text}' is not a volume in ml; write it as 250 or 250.5.")
        number = parts[1]
        if factor == 1 and (doubtful := _THOUSANDS_OR_DECIMALS.fullmatch(number)):
            if len(self._decimal_marks) != 1:
                raise ScopelineError(
                    f"'{text}' may be thousands or decimals; write it as 1250 or 1.25."
                )
            if doubtful[1] not in self._decimal_marks:
                number = number.replace(doubtful[1], "")
        if (volume := round(float(number.replace(",", ".")) * factor, 6)) > _MOST_ML:
            raise ScopelineError(f"'{text}' is over {_MOST_ML} ml; check the number and its unit.")
        return volume
