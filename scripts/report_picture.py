"""Retakes docs/report.png from the demo. From the repository: python -m scripts.report_picture"""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from psi_tasks import demo
from psi_tasks.pipeline.report import write_report
from tests.report.browser import chromium_page

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"


def main() -> None:
    with TemporaryDirectory() as folder, chromium_page() as page:
        job = demo.build(Path(folder))
        list(demo.replay(job))
        write_report(job, report := Path(folder) / "report.html")
        page.goto(report.as_uri())
        heatmap = page.locator("#drift").bounding_box()
        top = {"x": 0, "y": 0, "width": 1280, "height": heatmap["y"] + heatmap["height"] + 16}
        page.screenshot(path=PICTURE, full_page=True, clip=top)
    Image.open(PICTURE).quantize(256, Image.Quantize.FASTOCTREE).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
