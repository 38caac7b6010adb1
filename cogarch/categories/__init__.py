"""Categories such as "red" and "cup": features, detectors, and the guards on self-teaching."""
