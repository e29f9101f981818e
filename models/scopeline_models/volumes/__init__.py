"""3D scans: reading, geometry, registration, and running a model on them. Needs SimpleITK.

Positions are millimetres in DICOM's patient coordinates: x to the left, y to the back, z to the
head. Arrays are `(z, y, x)`, the reverse of SimpleITK's sizes and spacings.
"""
