"""Standardised uptake values by body weight.

SUV = activity in Bq/ml × weight in g / the injected dose in Bq, decayed to the time to which the
scanner corrected the activity.
"""

import math
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from pydicom import Dataset
from pydicom.valuerep import DA, DT, TM

from scopeline_models.errors import ScopelineError
from scopeline_models.volumes.dicom.files import first_item, number, text, values

_PHILIPS_TO_SUV, _PHILIPS_TO_BQML, _GE_SCAN_START = 0x70531000, 0x70531009, 0x0009100D
_DAY = 86_400
# Nine hours of fluorine-18. A longer wait is a wrong clock, such as a time set to midnight.
_MOST_HALF_LIVES = 5
# A dynamic scan starts just before its injection.
_EARLIEST_START = -600
_REMEDY = "mend the header, or give the PET as a NIfTI file in SUV"


class _NoSuvError(Exception):
    """Its message is the cause."""


def suv_factors(headers: Sequence[Dataset], what: str) -> list[float]:
    """What turns the rescaled values of each slice into SUV."""
    if not is_attenuation_corrected(headers[0]):
        raise ScopelineError(
            f"{what} is not corrected for attenuation, so it has no SUV; give the corrected series."
        )
    try:
        return _factors(headers)
    except _NoSuvError as cause:
        raise ScopelineError(f"{what} has no SUV, since {cause}; {_REMEDY}.") from None


def is_attenuation_corrected(header: Dataset) -> bool:
    """True too where the list of corrections is gone; the units then decide."""
    corrections = values(header, "CorrectedImage")
    return "ATTN" in corrections or not corrections


def _factors(headers: Sequence[Dataset]) -> list[float]:
    units, kind = text(headers[0], "Units"), text(headers[0], "SUVType") or "BW"
    if units == "GML":
        if kind != "BW":
            raise _NoSuvError(f"it is scaled by {kind} and not by body weight")
        return [1.0] * len(headers)
    if units == "BQML":
        return _per_becquerel(headers)
    if units == "CNTS" and "philips" in text(headers[0], "Manufacturer").lower():
        if all(to_suv := [float(_private(each, _PHILIPS_TO_SUV) or 0) for each in headers]):
            return to_suv
        if all(to_bq := [float(_private(each, _PHILIPS_TO_BQML) or 0) for each in headers]):
            return [a * b for a, b in zip(to_bq, _per_becquerel(headers), strict=True)]
    raise _NoSuvError(f"its units are {units or 'not stated'}, and not BQML or GML")


def _per_becquerel(headers: Sequence[Dataset]) -> list[float]:
    drug = first_item(headers[0], "RadiopharmaceuticalInformationSequence")
    kilograms = _within(headers[0], "PatientWeight", "the patient's weight", 1, 400, "kg")
    dose = _within(drug, "RadionuclideTotalDose", "the injected dose", 1e6, 1e10, "Bq")
    undecayed = 1000 * kilograms / dose
    correction = text(headers[0], "DecayCorrection")
    if correction == "ADMIN":
        return [undecayed] * len(headers)
    half_life = _within(drug, "RadionuclideHalfLife", "the half-life", 60, 300 * _DAY, "s")
    if correction == "START":
        moments = [_scan_start(headers, half_life)] * len(headers)
    elif correction == "NONE":
        moments = [_counted_at(header, half_life) for header in headers]
    else:
        raise _NoSuvError("it does not say how it was corrected for decay")
    return [undecayed * 2 ** (_uptake(drug, at, half_life) / half_life) for at in moments]


def _within(data: Dataset, keyword: str, what: str, least: float, most: float, unit: str) -> float:
    if not (value := number(data, keyword, 0)):
        raise _NoSuvError(f"{what} ({keyword}) is missing")
    if not least <= value <= most:
        raise _NoSuvError(f"{what} ({keyword}) is not from {least:,.0f} to {most:,.0f} {unit}")
    return value


def _scan_start(headers: Sequence[Dataset], half_life: float) -> datetime:
    """The series' time, unless later processing has set that to after the acquisition."""
    first = headers[0]
    series = _moment(first, "Series")
    acquired = min(filter(None, (_moment(each, "Acquisition") for each in headers)), default=None)
    if series and (not acquired or series <= acquired + timedelta(seconds=1)):
        return series
    if not acquired:
        raise _NoSuvError("the time of the scan (SeriesTime) is missing")
    if text(first, "Manufacturer").upper().startswith("GE"):
        stated = _private(first, _GE_SCAN_START)
        return _local(stated) if stated else acquired
    if since_start := number(first, "FrameReferenceTime", 0):
        return _counted_at(first, half_life) - timedelta(milliseconds=since_start)
    return acquired


def _counted_at(header: Dataset, half_life: float) -> datetime:
    """When the activity equalled its mean over the frame, a little before the middle."""
    if not (start := _moment(header, "Acquisition")):
        raise _NoSuvError("the time of a slice (AcquisitionTime) is missing")
    rate = math.log(2) / half_life
    decay = rate * number(header, "ActualFrameDuration", 0) / 1000
    return start + timedelta(seconds=math.log(decay / -math.expm1(-decay)) / rate if decay else 0)


def _uptake(drug: Dataset, at: datetime, half_life: float) -> float:
    """Seconds from the injection."""
    dated = text(drug, "RadiopharmaceuticalStartDateTime")
    clock = TM(text(drug, "RadiopharmaceuticalStartTime").replace(":", ""))
    if len(dated) >= len("YYYYMMDDhhmm"):
        injected = _local(dated)
    elif clock and half_life < _DAY / 2:
        injected = datetime.combine(at.date(), clock)
    else:
        raise _NoSuvError(f"the {'date' if clock else 'time'} of the injection is missing")
    seconds = (at - injected).total_seconds()
    if _MOST_HALF_LIVES * half_life < _DAY or not dated:
        # The clock alone decides: midnight may have passed, and anonymisers shift only some dates.
        seconds = (seconds - _EARLIEST_START) % _DAY + _EARLIEST_START
    if not _EARLIEST_START <= seconds <= _MOST_HALF_LIVES * half_life:
        raise _NoSuvError(
            f"the injection is after the scan, or over {_MOST_HALF_LIVES} half-lives before it"
        )
    return seconds


def _moment(header: Dataset, event: str) -> datetime | None:
    if clock := TM(text(header, f"{event}Time").replace(":", "")):
        day = text(header, f"{event}Date") or text(header, "SeriesDate")
        return datetime.combine(DA(day or text(header, "StudyDate")) or date(2000, 1, 1), clock)
    stated = text(header, "AcquisitionDateTime") if event == "Acquisition" else ""
    return _local(stated) if stated else None


def _local(stated: str) -> datetime:
    """Without its offset from UTC, which the times that it is compared with lack."""
    moment = DT(stated)
    return datetime.combine(moment.date(), moment.time())


def _private(header: Dataset, tag: int) -> str:
    value = header[tag].value if tag in header else None
    # Without its creator's name, pydicom cannot tell a private value's type.
    return (value.decode("ascii") if isinstance(value, bytes) else str(value or "")).strip(" \0")
