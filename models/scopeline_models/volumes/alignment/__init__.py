"""Brings a PET onto the planning CT, through its own CT."""
