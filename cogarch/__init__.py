"""A framework for machines that keep learning from the people around them."""

import os

# These libraries read their switches when first imported, and report home unless told not to.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
