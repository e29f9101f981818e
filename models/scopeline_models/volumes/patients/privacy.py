"""Takes paths out of a message that is to be stored, since exports name files for the patient."""

from scopeline_models.errors import one_line
from scopeline_models.volumes.patients.folders import Holding
from scopeline_models.volumes.scan_paths import visible_files, volume_suffix


def without_paths(message: str, holding: Holding) -> str:
    """What is left is the patient's own name in the batch, and the names of volumes' files."""
    words = {holding.path: holding.name}
    for file in visible_files(holding.path) if holding.path.is_dir() else ():
        for folder in file.relative_to(holding.path).parents[:-1]:
            words[holding.path / folder] = "a subfolder"
        words[file] = file.name if volume_suffix(file) else "a DICOM file"
    words |= {series.files[0]: f"a file of the {series.modality}" for series in holding.series}
    # A bare name, such as "1" or ".", could be any part of the message.
    paths = [path for path in words if len(path.parts) > 1 or path.suffix]
    for path in sorted(paths, key=lambda path: len(str(path)), reverse=True):
        message = message.replace(one_line(str(path)), words[path])
    return message
