"""From counts to findings. It is pure: no I/O and no clock."""
