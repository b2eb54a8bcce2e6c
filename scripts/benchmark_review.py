"""How large a review page is, and how long Chromium takes to open it and to search it.

usage: python scripts/benchmark_review.py -I IN.vcf -R GENOME -A ANNOTATION [more of `hgsi review`]

With --threshold 0, some 20,000 variants in genes fill a page to its limit. No page is larger.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from measuring import HGSI, cost
from playwright.sync_api import sync_playwright


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        path = Path(folder, "page.html")
        print(f"Writing: {cost(*HGSI, 'review', '-o', path, *sys.argv[1:])}")
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        page.goto(path.as_uri())
        count = page.inner_text("#count")  # this waits for the layout
        opened = time.perf_counter()
        print(f"{count}, {path.stat().st_size / 1e6:.1f} MB, open in {opened - began:.2f} s")
        page.fill("#search", "exon")
        print(f"Searched in {time.perf_counter() - opened:.2f} s: {page.inner_text('#count')}")


if __name__ == "__main__":
    main()
