"""Bladder volume from a transverse and a longitudinal ultrasound picture."""
