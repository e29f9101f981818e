"""Radiotherapy targets: from patients' folders to masks, DICOM and a report."""
