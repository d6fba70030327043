# SPDX-License-Identifier: GPL-2.0-only
"""Reads a page of ixstat report without a browser."""

import json
import re
from typing import Any


def page_data(html: str) -> Any:
    return json.loads(re.findall(r'<script id="data".*?>(.*?)</script>', html)[0])
