"""Pretrained networks: fetched once, then run offline."""
