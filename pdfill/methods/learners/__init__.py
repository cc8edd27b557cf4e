"""The models that `auto` blends and that `covering` pre-fills with."""
