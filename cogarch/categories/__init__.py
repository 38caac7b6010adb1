"""Categories such as "red" and "cup": features, category-specific detectors, and the guards on self-teaching."""
