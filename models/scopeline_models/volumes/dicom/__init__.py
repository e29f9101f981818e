"""DICOM series and SUV, and RTSTRUCT and SEG files."""
