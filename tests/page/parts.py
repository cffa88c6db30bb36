"""The parts of a page."""

PAINTED_SHARE = """canvas => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const pixels = copy.getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels.filter((value, i) => i % 4 === 3 && value > 0).length / (pixels.length / 4);
}"""


def section(page, name):
    return page.get_by_role("region", name=name)


def canvas_of(page, name):
    canvas = section(page, name).locator("canvas").first
    canvas.scroll_into_view_if_needed()
    return canvas


def point_at(canvas, across, down):
    box = canvas.bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def tooltip(page):
    return page.locator(".tooltip")


def sites(page):
    return section(page, "Live at").get_by_role("table").locator("tbody > tr:not(.details) > td:last-child")
