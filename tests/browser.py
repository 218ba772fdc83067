"""Pages as a browser lays them out."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

PHONE, DESKTOP = (390, 844), (1280, 800)
_TABLET = (980, 1100)  # the narrowest screen on which tables are not cards
_BROWSERS = "chromium", "chromium-browser", "google-chrome"
_LEAST_INCH_PX = 90  # at which a figure's smallest type can still be read
_FAULTS = """(leastInchPx) => {
    const width = document.documentElement.clientWidth, faults = [];
    const next = document.querySelector(".answer .next");
    if (next.getBoundingClientRect().top > innerHeight - 20) faults.push("what to do next is below the first screen");
    for (const folded of document.querySelectorAll("details")) folded.open = true;
    for (const own of document.querySelectorAll("html, body *:not(svg *)")) {
        const box = own.getBoundingClientRect();
        if (box.left < -0.5 || box.right > width + 0.5 || (own.clientWidth && own.scrollWidth > own.clientWidth + 1))
            faults.push(`too wide: ${own.tagName} ${own.textContent.trim().slice(0, 50)}`);
    }
    for (const image of document.images) if (!image.naturalWidth) faults.push(`not shown: ${image.alt}`);
    for (const image of document.querySelectorAll("picture img")) {
        const dpi = 200;  // the most at which a figure is drawn
        if (image.width / (image.naturalWidth / dpi) < leastInchPx) faults.push(`too small to read: ${image.alt}`);
    }
    return faults;
}"""


def layout_faults(page_path, screens=(PHONE, _TABLET, DESKTOP)):
    """What is cut off, scrolls sideways or is too small, with everything unfolded. Skips the test with no browser."""
    browser_path = os.environ.get("SASFID_BROWSER") or next(filter(None, map(shutil.which, _BROWSERS)), None)
    if not browser_path:
        pytest.skip("needs Chromium or Chrome on the PATH, or named by SASFID_BROWSER")
    faults = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path, args=["--disable-gpu"]).new_page(offline=True)
        for width, height in screens:
            page.set_viewport_size({"width": width, "height": height})
            page.goto(Path(page_path).resolve().as_uri())
            faults += [f"{width} px: {fault}" for fault in page.evaluate(_FAULTS, _LEAST_INCH_PX)]
    return faults
