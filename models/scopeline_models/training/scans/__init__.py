"""Training on 3D scans, by the same loop, export and publishing as on video."""
