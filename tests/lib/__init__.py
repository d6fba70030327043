# SPDX-License-Identifier: GPL-2.0-only
"""What the Python tests share. Each folder of scripts has a symbolic link to this one."""
