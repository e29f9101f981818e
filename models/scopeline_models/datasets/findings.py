"""What reading a set turns up besides its examples."""

from dataclasses import dataclass, field
from pathlib import Path

from scopeline_models.datasets.names import counted, some_of
from scopeline_models.datasets.rules import Rules


@dataclass
class Findings:
    """Faults are gathered, so that a user can mend all of them at once.

    `undecided` has the pictures that their case's labels leave out, until the user says why.
    """

    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    undecided: list[Path] = field(default_factory=list)

    def missing(self, name: str, source: Path, rules: Rules) -> None:
        line = f"{source} labels {name}, which is missing"
        if rules.skip_missing:
            self.remarks.append(f"{line}.")
        else:
            self.faults.append(f"{line}; give the folder that holds it, or pass --skip-missing.")

    @property
    def all_faults(self) -> list[str]:
        names = [path.name for path in self.undecided]
        question = (
            f"The labels leave out {counted(len(names), 'picture')} ({some_of(names)}); pass "
            "--unlisted clear if they show no lesion, or --unlisted unlabelled if nobody looked."
        )
        return list(dict.fromkeys(self.faults)) + [question] * bool(names)
