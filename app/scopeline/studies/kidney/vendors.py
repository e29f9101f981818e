"""How total kidney volume agrees between vendors, and between repeat scans."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from math import sqrt
from statistics import fmean, stdev
from typing import Self

from scopeline.studies.agreement import BlandAltman
from scopeline.studies.anova import Anova, Repeatability
from scopeline_models.datasets.names import counted
from scopeline_models.evaluation.intervals import Interval
from scopeline_models.stored import Record, Stored

type BySubject = Mapping[str, Sequence[float]]
"""Each subject's volumes on one vendor, in the order of the repeats."""
type Pairs = tuple[tuple[float, float], ...]


class Vendor(Record):
    """The mean and SD are over subjects. `repeats` is of each one's second scan minus the first."""

    name: str
    subjects: int
    scans: int
    mean_ml: float
    sd_ml: float | None
    repeatability: Repeatability | None
    repeats: BlandAltman | None
    pairs: Pairs

    @classmethod
    def of(cls, name: str, volumes: BySubject) -> Self:
        means = [*map(fmean, volumes.values())]
        pairs = tuple((scans[0], scans[1]) for scans in volumes.values() if len(scans) > 1)
        return cls(
            name=name,
            subjects=len(means),
            scans=sum(map(len, volumes.values())),
            mean_ml=fmean(means),
            sd_ml=stdev(means) if len(means) > 1 else None,
            repeatability=Repeatability.of([*volumes.values()]),
            repeats=_bland_altman(pairs),
            pairs=pairs,
        )

    @property
    def within_variance(self) -> float:
        return self.repeatability.within_sd**2 if self.repeatability else 0

    @property
    def figures(self) -> dict[str, str]:
        spread = "" if self.sd_ml is None else f" (SD {self.sd_ml:.1f})"
        counts = f"{counted(self.scans, 'scan')} of {counted(self.subjects, 'subject')}"
        figures = {self.name: f"{counts}, mean {self.mean_ml:.1f} ml{spread}"}
        if again := self.repeatability:
            figures[f"{self.name}, repeatability"] = (
                f"coefficient {again.coefficient:.1f} ml, within-subject SD {again.within_sd:.1f} "
                f"ml, variation {again.variation:.1%}"
                + ("" if again.icc is None else f", ICC {again.icc:.3f}")
                + f", in {counted(again.subjects, 'subject')}"
            )
        if self.repeats:
            figures[f"{self.name}, second scan − first"] = _in_words(self.repeats)
        return figures


class VendorPair(Record):
    """Of `second` minus `first`, with each subject's repeats averaged.

    Averages agree better than scans do. `single_scan_limits` put that variance back, as Bland and
    Altman (1999) do, and are None without repeats.
    """

    first: str
    second: str
    bland_altman: BlandAltman
    single_scan_limits: Interval | None
    pairs: Pairs

    @classmethod
    def of(cls, one: Vendor, other: Vendor, volumes: Mapping[str, BySubject]) -> Self | None:
        ones, others = volumes[one.name], volumes[other.name]
        shared = [subject for subject in ones if subject in others]
        pairs = tuple((fmean(ones[subject]), fmean(others[subject])) for subject in shared)
        if not (spread := _bland_altman(pairs)):
            return None
        averaged_away = sum(
            vendor.within_variance * (1 - fmean(1 / len(own[subject]) for subject in shared))
            for vendor, own in ((one, ones), (other, others))
        )
        reach = 1.96 * sqrt(spread.sd**2 + averaged_away)
        limits = (spread.bias - reach, spread.bias + reach) if averaged_away else None
        return cls(
            first=one.name,
            second=other.name,
            bland_altman=spread,
            single_scan_limits=limits,
            pairs=pairs,
        )

    def __str__(self) -> str:
        limits = self.single_scan_limits
        single = " ({:+.1f} to {:+.1f} for single scans)".format(*limits) if limits else ""
        return f"{_in_words(self.bland_altman)}{single}, in {len(self.pairs)} subjects"


class VendorStudy(Stored):
    """Both ANOVAs take one value for a subject on a vendor: the mean of the repeats."""

    vendors: tuple[Vendor, ...]
    between_vendors: tuple[VendorPair, ...]
    one_way_anova: Anova | None
    repeated_measures_anova: Anova | None
    subjects: int
    subjects_on_several_vendors: int
    subjects_on_every_vendor: int

    @classmethod
    def of(cls, volumes: Mapping[str, BySubject]) -> Self:
        vendors = tuple(Vendor.of(name, own) for name, own in volumes.items())
        pairs = (VendorPair.of(one, other, volumes) for one, other in combinations(vendors, 2))
        means = dict[str, list[float]]()
        for own in volumes.values():
            for subject, scans in own.items():
                means.setdefault(subject, []).append(fmean(scans))
        complete = [row for row in means.values() if len(row) == len(vendors)]
        return cls(
            vendors=vendors,
            between_vendors=tuple(filter(None, pairs)),
            one_way_anova=Anova.one_way([[*map(fmean, own.values())] for own in volumes.values()]),
            repeated_measures_anova=Anova.repeated(complete),
            subjects=len(means),
            subjects_on_several_vendors=sum(len(row) > 1 for row in means.values()),
            subjects_on_every_vendor=len(complete),
        )

    @property
    def figures(self) -> dict[str, str]:
        """In words, for the terminal and the page."""
        figures = {name: text for one in self.vendors for name, text in one.figures.items()}
        figures |= {f"{pair.second} − {pair.first}": str(pair) for pair in self.between_vendors}
        if len(self.vendors) < 2:
            return figures
        one_way = str(self.one_way_anova or "none, since no vendor's subjects vary")
        if self.one_way_anova and (shared := self.subjects_on_several_vendors):
            one_way += f". The groups are not independent: they share {counted(shared, 'subject')}"
        complete = f"{counted(self.subjects_on_every_vendor, 'subject')} scanned on every vendor"
        repeated = f"{self.repeated_measures_anova or 'none'}, with {complete}"
        return figures | {"One-way ANOVA": one_way, "Repeated-measures ANOVA": repeated}


def _bland_altman(pairs: Pairs) -> BlandAltman | None:
    return BlandAltman.of([pair[0] for pair in pairs], [pair[1] for pair in pairs])


def _in_words(spread: BlandAltman) -> str:
    return "bias {:+.1f} ml, 95% limits {:+.1f} to {:+.1f} ml".format(spread.bias, *spread.limits)
