"""What the columns of a table of kidney volumes may be called."""

import re

from scopeline.studies.cells import cell_key
from scopeline.studies.millilitres import ML_IN

SUBJECT, VENDOR, REPEAT, VOLUME, SCAN = "subject", "vendor", "repeat", "volume", "scan"
_ID = "( ?(id|no|nr|number|code|#))?"
_UNIT = rf"( in)?( (?P<unit>{'|'.join(ML_IN)}))?"
# Where several columns could be one of ours, the earlier pattern wins.
_PATTERNS = {
    SUBJECT: [f"subject{_ID}", f"(patient|participant|volunteer){_ID}", f"case{_ID}|id"],
    VENDOR: ["vendor( name)?", "manufacturer|make", "scanner", "site"],
    REPEAT: [
        f"(repeat|repetition|replicate|rep){_ID}",
        f"(session|visit|run){_ID}|scan (no|number)",
    ],
    VOLUME: [
        f"(tkv|total( kidney)?( volume| vol)?){_UNIT}",
        f"(kidney )?(volume|vol){_UNIT}",
    ],
    SCAN: ["scan( name| id| file)?", "(file|image)( ?name)?"],
}
_MAKERS = "ge|siemens|philips|canon|toshiba|hitachi|fujifilm|united imaging|bruker"
_WIDE = re.compile(
    rf"((tkv|volume|total) )?(?P<vendor>{_MAKERS}|(vendor|scanner) \w+?)"
    rf"(( (scan|repeat|rep))? ?(?<!\d)(?P<repeat>\d{{1,3}}))?( (tkv|volume))?{_UNIT}"
)


def headings_of(titles: list[str]) -> list[str]:
    """Our names for the columns that we know, and their own keys for the others."""
    headings = [key and f"other {key}" for key in map(cell_key, titles)]
    for name, patterns in _PATTERNS.items():
        for pattern in patterns:
            if matching := [h for h in headings if re.fullmatch(f"other ({pattern})", h)]:
                headings = [name if heading in matching else heading for heading in headings]
                break
    return headings


def unit_in(title: str) -> str:
    unit = cell_key(title).rpartition(" ")[2]
    return unit if unit in ML_IN else "ml"


def wide_column(title: str) -> tuple[str, str] | None:
    """The vendor and the repeat of a heading such as "Siemens 2 (ml)"."""
    if not (match := _WIDE.fullmatch(cell_key(title))):
        return None
    vendor = match["vendor"]
    return vendor.upper() if vendor == "ge" else vendor.title(), match["repeat"] or ""
