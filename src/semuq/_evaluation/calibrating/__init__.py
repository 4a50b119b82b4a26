"""Make a calibration from labelled rows."""
