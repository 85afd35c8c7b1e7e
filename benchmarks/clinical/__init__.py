"""Builds the terminology `clinical`, which ships in `medmatch/resources/clinical/`."""
